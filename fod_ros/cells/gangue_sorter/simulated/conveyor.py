"""The conveyor as a scene: a belt under a camera, with the feed on it."""

from dataclasses import replace

import numpy as np

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.description import describe
from fod_ros.cells.gangue_sorter.simulated import looks
from fod_ros.cells.gangue_sorter.simulated.feed import Stones, lay_feed
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import Array, Detections
from fod_ros.sim.scene import Body, Scene, Shape, Solid, grid_mesh, looking_at
from fod_ros.sim.world import World

BELT = "belt"
# Lumps fly this far from the belt's end to the gates.
FLIGHT = 0.2
_PICTURE = "belt_picture"
_BELT_PERIOD = 1.0
_SHOWN_FROM = -2.0
_LEAST_SHOWN = 0.3
_MOST_BODIES = 400


def lump_name(stone: int) -> str:
    return f"lump{stone}"


class Conveyor:
    def __init__(self, config: SorterConfig, seed: int, drawn: bool = True) -> None:
        sim, random = config.sim, np.random.default_rng((seed, 3))
        assert config.camera.mount
        self.camera = Camera.ideal(sim.camera.width, sim.camera.height, np.radians(sim.camera.horizontal_fov_deg))
        self.camera_pose, self.end = config.camera.mount.pose, min(config.gates.distance) - FLIGHT
        self._to_camera, self._width = invert(self.camera_pose), config.belt.width
        self.first_x = -0.6 - sim.feed.length[1]
        self.feed = lay_feed(sim.feed, sim.drive.speed, config.belt.width, self.first_x, random)
        self._shown: set[int] = set()
        self._optics = looks.Optics(sim.optics, (sim.camera.height, sim.camera.width), random) if drawn else None
        textures, bodies = self._things(sim.feed.textures_folder, random) if drawn else ({}, [])
        self.scene = Scene(
            shapes=[],
            textures=textures,
            sky=(0.2, 0.2, 0.21),
            sun_direction=np.array((*random.uniform(-0.45, 0.45, 2), -1)),
            sunlight=0.6,
            ambient_light=0.5,
            robot=describe(config, hinged=True),
            camera=self.camera,
            camera_pose=self.camera_pose,
            clip=(0.2, 12.0),
            overview=looking_at((1.9, -1.5, 1.3), (0.1, 0, 0.05)),
            bodies=bodies,
        )

    def with_physics(self) -> Scene:
        """Every lump lies on a belt long enough for the whole feed, and is carried by friction."""
        feed, length = self.feed, self.end - self.feed.low[:, 0].min() + 0.5
        if len(feed) > _MOST_BODIES:
            raise InputError(f"Gazebo takes {_MOST_BODIES} lumps, not {len(feed)}. Lower sim.feed.rate or .seconds.")
        pictures = {body.name: body for body in self.scene.bodies}
        bodies = [pictures[_PICTURE]] if pictures else []
        slab = Solid("box", (length, self._width + 0.2, 0.1))
        bodies.append(Body(BELT, (), from_rpy((self.end - length / 2, 0, -0.05), (0, 0, 0)), "belt", [slab], 100))
        for row, pose in enumerate(feed.poses(np.arange(len(feed)), 0)):
            name, (long, wide, high) = lump_name(feed.stone_ids[row]), feed.stones.axes[feed.stone_ids[row]]
            # The box that fits inside the outline: it neither rolls nor overlaps a lump that it touches.
            solid = Solid("box", (0.7 * long, 0.7 * wide, high))
            bodies.append(
                Body(name, pictures[name].shapes if pictures else (), pose, "free", [solid], feed.masses[row])
            )
        return replace(self.scene, bodies=bodies)

    def show(self, world: World, travel: float) -> None:
        world.place([_PICTURE], from_rpy((travel % _BELT_PERIOD, 0, 0), (0, 0, 0))[None])
        if world.physics:
            return
        rows = self.feed.between(_SHOWN_FROM - travel, self.end - travel)
        stones = self.feed.stone_ids[rows].tolist()
        for stone in self._shown.difference(stones):
            world.remove(lump_name(stone))
        self._shown = set(stones)
        world.place([lump_name(stone) for stone in stones], self.feed.poses(rows, travel))

    def develop(self, colour: Array, speed: float) -> Array:
        assert self._optics
        before, after = self.pixels(np.array(((0, 0, 0), (0.01, 0, 0))))
        return self._optics.develop(colour, (after - before) * speed / 0.01)

    def pixels(self, points: Array) -> Array:
        """Of points in the conveyor's frame, counted from the image's corner as boxes are."""
        flat = self.camera.project(apply(self._to_camera, points.reshape(-1, 3))) + 0.5
        return np.asarray(flat.reshape(*points.shape[:-1], 2))

    def labels(self, travel: float) -> Detections:
        rows = self.feed.between(-1.5 - travel, self.end - travel)
        poses, corners = self.feed.poses(rows, travel), self.feed.stones.corners[self.feed.stone_ids[rows]]
        return self.boxes_round(corners @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3], rows)

    def boxes_round(self, points: Array, rows: Array) -> Detections:
        """For each of these lumps that shows, the box round its points."""
        pixels = self.pixels(points)
        whole = np.hstack((pixels.min(axis=1), pixels.max(axis=1)))
        boxes = whole.clip(0, (self.camera.width, self.camera.height) * 2)
        shown = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) > _LEAST_SHOWN * (whole[:, 2:] - whole[:, :2]).prod(axis=1)
        return Detections(boxes[shown], np.ones(shown.sum()), self.feed.class_ids[rows][shown])

    def _things(self, folder: str | None, random: np.random.Generator) -> tuple[dict[str, Array], list[Body]]:
        surfaces, stones = looks.surfaces(folder, random), self.feed.stones
        textures = {f"surface{c}_{n}": each for c, some in enumerate(surfaces) for n, each in enumerate(some)}
        textures[BELT] = looks.belt_surface(random)
        x, y = (_SHOWN_FROM - _BELT_PERIOD, self.end), (-self._width / 2 - 0.06, self._width / 2 + 0.06)
        vertices, faces, _ = grid_mesh(np.array([[(each, side, 0.0) for side in y] for each in x]))
        vertices[0, 2] = -1e-4  # A flat mesh has no volume, which MuJoCo refuses.
        belt = Shape(_PICTURE, vertices, faces, vertices[:, :2] / _BELT_PERIOD, (1, 1, 1), BELT)
        bodies = [Body(_PICTURE, [belt], np.eye(4))]
        for index, class_id in enumerate(stones.class_ids):
            texture = f"surface{class_id}_{random.integers(len(surfaces[class_id]))}"
            bodies.append(Body(lump_name(index), [_lump(stones, index, texture, random)]))
        return textures, bodies


def _lump(stones: Stones, index: int, texture: str, random: np.random.Generator) -> Shape:
    """No two facets share a vertex, so each is shaded flat."""
    vertices, turn = stones.facets(index).reshape(-1, 3), random.uniform(0, 2 * np.pi)
    uv = vertices[:, :2] @ ((np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))) / looks.TEXTURE_SIZE
    mean, spread = looks.GREYS[stones.class_ids[index]]
    grey = np.clip(random.normal(mean, spread), 45, 125) / looks.TEXTURE_GREY
    red, green, blue = (grey * random.uniform(0.97, 1.03, 3)).tolist()
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return Shape(lump_name(index), vertices, faces, uv + random.random(2), (red, green, blue), texture)
