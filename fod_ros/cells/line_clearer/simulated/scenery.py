"""The span as it is seen: wires, fittings, towers, birds, fields and sky, and the objects with their labels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import cv2
import numpy as np

from fod_ros.cells.line_clearer.config import CLASSES, LineConfig
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.cells.line_clearer.simulated.meshes import as_texture, ball, joined, mottle, rod, tube
from fod_ros.cells.line_clearer.simulated.props import PLAIN, Prop, bird, make_prop
from fod_ros.core.camera import Camera
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import Array, Detections, Frame
from fod_ros.motion.description import robot_description
from fod_ros.sim.scene import Body, Scene, Shape, Solid, grid_mesh, looking_at
from fod_ros.sim.world import World

_SKY, _SKY_RADIUS = "sky", 260.0
_FIELD = 65.0
_CROPS = (
    (0.3, 0.52, 0.2),
    (0.5, 0.62, 0.24),
    (0.8, 0.7, 0.34),
    (0.58, 0.42, 0.26),
    (0.2, 0.4, 0.17),
    (0.7, 0.62, 0.42),
)
_GALVANISED = (0.72, 0.73, 0.75)
_PIECE = 12.0
_SOLID_PIECE = 1.0
_POSED_WITHIN = 40.0
_FALLS_FOR = 2.5
_LEAST_LABEL_PX = 9


class Scenery:
    """A scene that is not `seen` has only the robot, and what it rides on."""

    def __init__(self, config: LineConfig, line: TrueLine, seed: int, seen: bool = True) -> None:
        assert config.camera.mount
        random, camera = np.random.default_rng((seed, 11)), config.sim.camera
        self._line, self._mood = line, random.uniform(0, 6.3, 3)
        self._props: list[Prop] = [make_prop(each.kind, each.name, random) for each in line.things if seen]
        self.scene = Scene(
            shapes=(),
            textures={},
            sky=(0.7, 0.8, 0.92),
            sun_direction=np.array((*random.uniform(-0.8, 0.8, 2), -0.8)),
            sunlight=random.uniform(0.25, 0.55),
            ambient_light=random.uniform(0.5, 0.65),
            robot=robot_description(config.arm, config.frames.base, config.camera),
            camera=Camera.ideal(camera.width, camera.height, np.radians(camera.horizontal_fov_deg)),
            camera_pose=config.camera.mount.pose,
            baseline=camera.baseline,
            clip=(0.1, 1.3 * _SKY_RADIUS),
            overview=looking_at((-0.5, -2.1 * np.sign(line.neighbour), 0.35), (0.75, 0, -0.2)),
            solids=list(_rail(line, config.sim.span.grip)),
            base="free",
            start=line.pose(config.span.start),
        )
        if seen:
            self.scene = self._dressed(random)

    def pose(self, world: World, place: float, seconds: float) -> None:
        """The objects near this place on the line, and the sky, which keeps its distance while its clouds drift."""
        line, near = self._line, []
        for thing in line.things:
            if thing.fell is not None and seconds - thing.fell > _FALLS_FOR:
                world.remove(thing.name)
            elif -3 < thing.at - place < _POSED_WITHIN:
                near.append(thing)
        sky = from_rpy((place, 0, 0), (0, 0, self._mood[0] + seconds / 150))
        poses = np.array([sky, *(line.pose_of(thing, seconds) for thing in near)])
        world.place([_SKY, *(thing.name for thing in near)], poses)

    def lit(self, frame: Frame, seconds: float) -> Frame:
        """The light comes and goes, and turns warmer and colder."""
        level, warmth = 0.95 + 0.2 * np.sin(seconds / 17 + self._mood[1]), 0.07 * np.sin(seconds / 41 + self._mood[2])
        gains = np.diag(level * np.array((1 - warmth, 1, 1 + warmth)))
        assert frame.right is not None
        return replace(frame, colour=cv2.transform(frame.colour, gains), right=cv2.transform(frame.right, gains))

    def middles(self, seconds: float) -> Array:
        """Of each object: along the span, then left of and above the conductor."""
        line, rows = self._line, []
        for thing, prop in zip(line.things, self._props, strict=True):
            points = apply(invert(line.pose(thing.at)) @ line.pose_of(thing, seconds), prop.outline)
            rows.append((points.min(axis=0) + points.max(axis=0)) / 2 + (thing.at, 0, 0))
        return np.reshape(rows, (-1, 3))

    def labels(self, eye: Array, seconds: float, exact: Frame) -> Detections:
        """Of the objects of which a third is in the picture, and not behind something else."""
        assert exact.depth is not None
        camera, boxes, class_ids = self.scene.camera, [], []
        for thing, prop in zip(self._line.things, self._props, strict=True):
            points = apply(invert(eye) @ self._line.pose_of(thing, seconds), prop.outline)
            if points[:, 2].min() < self.scene.clip[0]:
                continue
            pixels = camera.project(points) + 0.5
            whole = np.concatenate((pixels.min(axis=0), pixels.max(axis=0)))
            box = whole.clip(0, (camera.width, camera.height) * 2)
            left, top, right, bottom = box.round().astype(int)
            hidden = exact.depth[top:bottom, left:right] < points[:, 2].min() - 0.05
            shown = (~hidden).sum() / np.prod(whole[2:] - whole[:2])
            if shown > 1 / 3 and max(right - left, bottom - top) >= _LEAST_LABEL_PX:
                boxes.append(box)
                class_ids.append(CLASSES.index(thing.kind))
        return Detections(np.reshape(boxes, (-1, 4)), np.ones(len(boxes)), np.array(class_ids, int), exact.stamp)

    def _dressed(self, random: np.random.Generator) -> Scene:
        line, textures = self._line, {PLAIN: as_texture(np.ones((4, 4))), _SKY: _clouds(random)}
        for number in range(3):
            furrows = random.uniform(0, 0.12) * np.sin(np.linspace(0, 2 * np.pi * 12, 128, endpoint=False))
            textures[f"soil{number}"] = as_texture(0.5 + 0.55 * mottle(random, 128, (4, 12, 40)) + furrows)
        bodies = [Body(_SKY, [_dome()], np.eye(4))]
        for thing, prop in zip(line.things, self._props, strict=True):
            textures |= prop.textures
            bodies.append(Body(thing.name, prop.shapes))
        perches = random.uniform(0, line.length, 1 + int(line.length / 30))
        birds = [bird("bird", line.point(place, line.neighbour), random) for place in perches]
        shapes = [*_wires(line, random), *_fittings(line), *_towers(line, random), *_fields(line, random), *birds]
        return replace(self.scene, shapes=shapes, textures=textures, bodies=bodies)


def _stretches(length: float, most: float) -> Iterator[tuple[float, float]]:
    return pairwise(np.linspace(0, length, int(np.ceil(length / most)) + 1).tolist())


def _rail(line: TrueLine, grip: float) -> Iterator[Solid]:
    """Square, since a wheel on a round bar touches it at one point, which physics engines hold badly."""
    for start, end in _stretches(line.length, _SOLID_PIECE):
        yield Solid("box", (end - start + 0.002, 2 * line.radius, 2 * line.radius), line.pose((start + end) / 2), grip)


def _wires(line: TrueLine, random: np.random.Generator) -> Iterator[Shape]:
    shade = random.uniform(0.3, 0.6)
    for (start, end), side in product(_stretches(line.length, _PIECE), (0, line.neighbour)):
        path = [line.point(place, side) for place in np.linspace(start, end, 9)]
        yield Shape("wire", *tube(np.array(path), line.radius, 8), (shade, shade, shade * 1.08), PLAIN)


def _fittings(line: TrueLine) -> Iterator[Shape]:
    for fitting in line.fittings:
        half, is_clamp = fitting.length / 2, fitting.kind == "clamp"
        parts = [rod((-half, 0, 0), (half, 0, 0), line.radius + (0.04 if is_clamp else 0.012), 8)]
        if fitting.kind == "damper":
            parts += [rod((0, 0, 0), (0, 0, -0.09), 0.014), rod((-0.2, 0, -0.09), (0.2, 0, -0.09), 0.006)]
            parts += [rod((x, 0, -0.09), (x + 0.1, 0, -0.09), 0.028, 8) for x in (-0.22, 0.12)]
        elif fitting.kind == "spacer":
            parts += [rod((0, 0, -0.02), (0, line.neighbour, -0.02), 0.016), ball((0, line.neighbour, 0), [0.04] * 3)]
        vertices, faces, uv = joined(parts)
        yield Shape(fitting.kind, apply(line.pose(fitting.at), vertices), faces, uv, _GALVANISED, PLAIN)


def _towers(line: TrueLine, random: np.random.Generator) -> Iterator[Shape]:
    glaze = ((0.45, 0.22, 0.14), (0.85, 0.87, 0.85), (0.4, 0.65, 0.62))[random.integers(3)]
    corners = np.array(((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)))
    for place, outward in ((0.0, -1), (line.length, 1)):
        x, _, z = line.point(place)
        for side in (0, line.neighbour):
            string = np.linspace((x, side, z), (x + 1.4 * outward, side, z + 0.15), 31)
            yield Shape("insulator", *tube(string, np.resize((0.025, 0.025, 0.12), 31), 8), glaze, PLAIN)
        x += 1.4 * outward
        levels = [
            np.column_stack((corners * (0.6 + 2 * (1 - height / (z + 4))) + (x + outward, 3.6), np.full(5, height)))
            for height in np.linspace(0, z + 4, 9)
        ]
        bars = [np.array(((x, -2, z + 0.15), (x, 3.6, z + height))) for height in (0.15, 1.6)]
        for low, high in pairwise(levels):
            bars += [
                np.array(pair) for n in range(4) for pair in ((low[n], high[n]), (low[n], high[n + 1]), high[n : n + 2])
            ]
        yield Shape("tower", *joined([tube(bar, 0.05, 3) for bar in bars]), (0.55, 0.56, 0.58), PLAIN)


def _fields(line: TrueLine, random: np.random.Generator) -> Iterator[Shape]:
    grid = np.stack(np.meshgrid(*[np.linspace(0, _FIELD, 3)] * 2, indexing="ij"), axis=-1)
    shift = random.uniform(0, _FIELD, 2)
    xs, ys = np.arange(-_FIELD, line.length + _SKY_RADIUS + _FIELD, _FIELD), np.arange(-3, 4) * _FIELD
    for corner in product(xs - shift[0], ys - shift[1]):
        vertices, faces, uv = grid_mesh(np.dstack((grid + corner, np.diag((0, 0.6, 0)))))
        red, green, blue = np.multiply(_CROPS[random.integers(len(_CROPS))], random.uniform(0.85, 1.15, 3))
        yield Shape("field", vertices, faces, uv * 2, (red, green, blue), f"soil{random.integers(3)}")


def _dome() -> Shape:
    """Seen from inside, and only as high as the cameras look."""
    up, turn = np.meshgrid(np.linspace(-0.1, 0.7, 4), np.linspace(0, 2 * np.pi, 17), indexing="ij")
    unit = np.stack((np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)), axis=-1)
    vertices, faces, uv = grid_mesh(_SKY_RADIUS * unit)
    return Shape(_SKY, vertices, faces, uv * (3, 1), (0.75, 0.75, 0.75), _SKY, glows=True)


def _clouds(random: np.random.Generator) -> Array:
    cover = (3 * (mottle(random, 128, (4, 9, 20)) - random.uniform(0.1, 0.7))).clip(0, 1)[..., None]
    clear = np.array((0.42, 0.62, 0.92)) * random.uniform(0.85, 1.1)
    return as_texture(clear * (1 - cover) + random.uniform(0.6, 0.97) * cover)
