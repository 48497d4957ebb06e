"""A seeded highway: its surface and verges, its debris, its decoys, its mileposts and its traffic."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fod_ros.cells.highway_patrol import props
from fod_ros.cells.highway_patrol.config import CLASSES, FOREIGN_BODY, MILEPOST, HighwayConfig
from fod_ros.cells.highway_patrol.description import vehicle_description
from fod_ros.cells.highway_patrol.props import Mesh, shade
from fod_ros.cells.highway_patrol.road import BEYOND, LANE, LEAD_IN, LEFT_EDGE, RIGHT_EDGE, Road
from fod_ros.core.camera import Camera
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import Array, Detections, Frame
from fod_ros.sim.scene import Body, Colour, Scene, Shape, Solid, grid_mesh, looking_at

DECOYS = ("marking", "patch", "drain", "shadow")
_ZONES = ((-LANE / 2, LANE / 2), (LANE / 2, 1.5 * LANE), (RIGHT_EDGE + 0.3, -LANE / 2))
_CHUNK, _PANEL, _SLAB = 48, 4, 8
_TILE = 6.0
_SIGHT = 130.0
_LEAST_BOX_PX = 3
_LEAST_SHOWN = 0.3


@dataclass(frozen=True)
class Thing:
    """An object, a milepost or a decoy. `outline` has points of its surface, in the world."""

    kind: str
    along: float
    left: float
    size: float
    outline: Array

    @property
    def class_id(self) -> int:
        return CLASSES.index(MILEPOST if self.kind == MILEPOST else FOREIGN_BODY)

    @property
    def centre(self) -> Array:
        return np.asarray((self.outline.min(axis=0) + self.outline.max(axis=0)) / 2)


class Highway:
    def __init__(self, config: HighwayConfig, seed: int) -> None:
        random, plan, lens = np.random.default_rng((seed, 0)), config.sim.road, config.sim.camera
        self._random, self.road = random, Road(plan, random)
        self._asphalt = shade(random, (1, 0.98, 0.97), 0.35, 0.75)
        self._sun = np.append(random.normal(0, 0.5, 2), -1)
        self._shapes = list(self._ground())
        places = self._places(plan.objects_per_km * plan.length / 1000)
        self.objects = [self._object(along, number % 3, plan.object_size) for number, along in enumerate(places)]
        places = self._places(plan.decoys_per_km * plan.length / 1000)
        self.decoys = [self._decoy(along, DECOYS[number % 4]) for number, along in enumerate(places)]
        spacing = plan.milepost_spacing
        places = np.arange(LEAD_IN + random.uniform(0, spacing), self.road.end, spacing) if spacing else np.empty(0)
        self.mileposts = [self._milepost(along) for along in places]
        assert config.camera.mount
        self.scene = Scene(
            self._shapes,
            props.textures(random),
            sky=shade(random, (0.65, 0.78, 0.95), 0.8, 1.05),
            sun_direction=self._sun / np.linalg.norm(self._sun),
            sunlight=random.uniform(0.35, 0.65),
            ambient_light=random.uniform(0.4, 0.55),
            robot=vehicle_description(config),
            camera=Camera.ideal(lens.width, lens.height, np.radians(lens.horizontal_fov_deg)),
            camera_pose=config.camera.mount.pose,
            baseline=lens.baseline * (config.camera.ranging == "stereo"),
            clip=(0.5, _SIGHT),
            overview=looking_at((-7.5, 4.0, 4.0), (9, 0, 0)),
            bodies=[Body(f"vehicle{number}", props.vehicle(random)) for number in range(plan.vehicles)],
            solids=[self._slab(along) for along in np.arange(-_SLAB, self.road.end + BEYOND - _SLAB, _SLAB)],
            base="free",
            start=self.road.pose(0) @ from_rpy((0, 0, 0.005), (0, 0, 0)),
        )

    def labels(self, things: list[Thing], eye: Array, exact: Frame, reach: float) -> Detections:
        """The boxes of those that show, within `reach` of a camera at `eye`."""
        camera, to_camera, rows = self.scene.camera, invert(eye), []
        size = np.array((camera.width, camera.height))
        assert exact.depth is not None
        for thing in things:
            if not 2 < apply(to_camera, thing.outline[0])[2] < reach:
                continue
            points = apply(to_camera, thing.outline)
            pixels = np.nan_to_num(camera.project(points), nan=-1) + 0.5
            inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
            shown = exact.depth[tuple(pixels[inside].astype(int).T[::-1])] > points[:, 2].min() - 0.3
            low, high = pixels.min(axis=0).clip(0, size), pixels.max(axis=0).clip(0, size)
            if shown.sum() >= _LEAST_SHOWN * len(points) and (high - low).max() >= _LEAST_BOX_PX:
                rows.append((*low, *high, thing.class_id))
        table = np.array(rows).reshape(-1, 5)
        return Detections(table[:, :4], np.ones(len(table)), table[:, 4].astype(int), exact.stamp)

    def _places(self, count: float) -> Array:
        return np.sort(self._random.uniform(LEAD_IN, self.road.end, round(count)))

    def _slab(self, along: float) -> Solid:
        return Solid("box", (_SLAB + 0.2, 12, 0.5), self.road.pose(along) @ from_rpy((0, 0, -0.25), (0, 0, 0)))

    def _strip(self, along: Array, section: list[tuple[float, float]]) -> Mesh:
        """A cross-section of (left, up) pairs, from right to left, drawn along the road."""
        left, up = np.array(section).T
        vertices, faces, _ = grid_mesh(self.road.points(along[:, None], left, up))
        across = left + np.append(0, np.abs(np.diff(up)).cumsum())
        return vertices, faces, np.stack(np.broadcast_arrays(along[:, None], across), -1).reshape(-1, 2) / _TILE

    def _ground(self) -> Iterator[Shape]:
        random, road = self._random, self.road
        grass = shade(random, (random.uniform(0.3, 0.62), 0.55, 0.25), 0.7, 1.2)
        white, concrete = shade(random, (1, 1, 1), 0.9, 1.1), shade(random, (1, 1, 0.95), 0.6, 0.9)
        median_line = (1.0, 0.8, 0.2) if random.random() < 0.5 else white
        wall, paint = LEFT_EDGE, 0.004
        for start in road.along[:-_PANEL:_CHUNK]:
            along = np.arange(start, min(start + _CHUNK, road.along[-1]) + 1, _PANEL)

            def line(middle: float, along: Array = along) -> Mesh:
                return self._strip(along, [(middle - 0.075, paint), (middle + 0.075, paint)])

            dashes = [line(LANE / 2, np.array(ends)) for ends in list(pairwise(along))[::3]]
            verges = [(-60.0, 5.0), (-12, 0), (RIGHT_EDGE, 0)], [(wall + 0.4, 0.0), (14, 0), (60, 5)]
            barrier = [(wall, 0), (wall + 0.15, 0.8), (wall + 0.4, 0.8)]
            yield Shape("road", *self._strip(along, [(RIGHT_EDGE, 0), (wall, 0)]), self._asphalt, "asphalt")
            yield Shape("lines", *props.joined([line(-LANE / 2), *dashes]), white, "asphalt")
            yield Shape("lines", *line(1.5 * LANE), median_line, "asphalt")
            yield Shape("verge", *props.joined([self._strip(along, each) for each in verges]), grass, "grass")
            yield Shape("barrier", *self._strip(along, barrier), concrete, "asphalt")
            bushes = []
            for _ in range(4):
                left, girth = random.uniform(9.5, 18) * random.choice((-1, 1.2)), random.uniform(1, 5)
                vertices, faces, uv = props.fitted(props.lump(random, 0.12, 5), (girth, girth, 1.1 * girth))
                bushes.append((vertices + road.points(random.uniform(along[0], along[-1]), left, -0.3), faces, uv))
            yield Shape("bushes", *props.joined(bushes), shade(random, (0.25, 0.42, 0.2), 0.6, 1.3), "grass")

    def _decal(self, along: float, left: float, rim: Array, lift: float) -> Mesh:
        """A flat fan on the road, with the road's own grain. The rim runs anticlockwise about (0, 0)."""
        flat, corners = np.vstack(((0, 0), rim)) + np.array((along, left)), np.arange(1, len(rim) + 1)
        faces = np.column_stack((0 * corners, corners, np.roll(corners, -1)))
        return self.road.points(flat[:, 0], flat[:, 1], lift), faces, flat / _TILE

    def _blot(self, length: float, width: float, roughness: float) -> Array:
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        reach = self._random.uniform(1 - roughness, 1, (len(angles), 1)) / 2
        return np.asarray(np.column_stack((length * np.cos(angles), width * np.sin(angles))) * reach)

    def _darker(self, least: float, most: float) -> Colour:
        return shade(self._random, self._asphalt, least, most)

    def _stand(self, shapes: list[Shape], along: float, left: float, yaw: float) -> Array:
        pose = self.road.pose(along, left) @ from_rpy((0, 0, 0), (0, 0, yaw))
        placed = [replace(shape, vertices=apply(pose, shape.vertices)) for shape in shapes]
        self._shapes += placed
        return np.vstack([shape.vertices for shape in placed])

    def _object(self, along: float, zone: int, sizes: tuple[float, float]) -> Thing:
        random = self._random
        size, left = float(np.exp(random.uniform(*np.log(sizes)))), random.uniform(*_ZONES[zone])
        kind, shape = props.debris(random, size)
        outline = self._stand([shape], along, left, random.uniform(0, 2 * np.pi))
        _, width, height = np.ptp(shape.vertices, axis=0)
        cast = complex(*self._sun[:2]) * np.exp(-1j * self.road.heading(along)) * height / 2
        shadow = self._decal(along + cast.real, left + cast.imag, self._blot(width * 1.2, width * 1.2, 0.15), 0.009)
        self._shapes.append(Shape("shadow", *shadow, self._darker(0.4, 0.7), "asphalt"))
        return Thing(kind, along, left, size, outline)

    def _milepost(self, along: float) -> Thing:
        left = RIGHT_EDGE - self._random.uniform(0.3, 1.0)
        outline = self._stand(props.milepost(self._random), along, left, self._random.normal(0, 0.1))
        return Thing(MILEPOST, along, left, float(np.ptp(outline[:, 2])), outline)

    def _decoy(self, along: float, kind: str) -> Thing:
        """Most are of an object's size, and many are long enough to look as tall as one."""
        random, lift = self._random, self._random.uniform(0.005, 0.008)
        width = float(np.exp(random.uniform(np.log(0.2), np.log(1.6))))
        length, left = min(width * random.uniform(1, 4), 4), random.uniform(RIGHT_EDGE + 0.8, 1.5 * LANE)
        square, texture = np.array(((1, -1), (1, 1), (-1, 1), (-1, -1))) / 2, "asphalt"
        rims = [square * (length, width) if random.random() < 0.5 else self._blot(length, width, 0.35)]
        if kind == "marking":
            arrow = np.array(
                ((0.1, -0.5), (0.5, 0), (0.1, 0.5), (0.1, 0.15), (-0.5, 0.15), (-0.5, -0.15), (0.1, -0.15))
            )
            rims = [(arrow - (0.15, 0)) * (length, width)] if random.random() < 0.35 else rims
            colour = shade(random, ((1, 1, 1), (1, 1, 1), (1, 0.8, 0.2), (1, 0.45, 0.2))[random.integers(4)], 0.8, 1.1)
        elif kind == "patch":
            colour = self._darker(0.3, 0.75) if random.random() < 0.7 else self._darker(1.2, 1.6)
        elif kind == "drain":
            length = width = random.uniform(0.4, 0.8)
            rims = [square * width if random.random() < 0.6 else self._blot(width, width, 0)]
            colour, texture = shade(random, (1, 0.92, 0.85), 0.2, 0.55), "grating"
        else:
            colour, rims = (
                self._darker(0.3, 0.6),
                [self._blot(length, width, 0.55) for _ in range(random.integers(1, 5))],
            )
        shifts = random.normal(0, 0.45, (len(rims), 2)) * (length, width) * (len(rims) > 1)
        fans = [self._decal(along + x, left + y, rim, lift) for rim, (x, y) in zip(rims, shifts, strict=True)]
        vertices, faces, uv = props.joined(fans)
        uv = (uv - uv[0])[:, ::-1] * _TILE / width + 0.5 if kind == "drain" else uv
        self._shapes.append(Shape(kind, vertices, faces, uv, colour, texture))
        return Thing(kind, along, left, width, vertices)
