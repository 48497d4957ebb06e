"""A seeded row of cotton, and the truth about its bolls."""

from dataclasses import dataclass

import numpy as np

from fod_ros.cells.cotton_picker import plants
from fod_ros.cells.cotton_picker.config import CottonConfig, RowConfig
from fod_ros.cells.cotton_picker.plants import TOWARDS_AISLE, Random
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import Array, Detections, Frame
from fod_ros.motion.description import robot_description
from fod_ros.sim.scene import Scene, Shape, grid_mesh, looking_at

MAX_ROW_LENGTH = 100.0
_LEAST_VISIBLE = 0.25
_PLANT_SPACING = 0.2
_TURNS = np.arange(64)
# Points spread evenly over a unit disc, as seeds are in a sunflower.
_DISC = np.sqrt((_TURNS + 0.5) / 64)[:, None] * np.column_stack((np.cos(_TURNS * 2.39996), np.sin(_TURNS * 2.39996)))


@dataclass(frozen=True)
class Bolls:
    """Open and green alike. `surfaces` is the point of each that faces the aisle."""

    centres: Array
    radii: Array
    surfaces: Array
    is_open: Array

    def in_view(self, camera: Camera, pose: Array, exact: Frame) -> tuple[Array, Array]:
        """Each boll's whole outline as a box, and the share of it that an exact frame shows."""
        assert exact.depth is not None
        centres = apply(invert(pose), self.centres)
        middles = np.nan_to_num(camera.project(centres), nan=-1e6)
        z = centres[:, 2:].clip(0.01)
        halves = camera.matrix[0, 0] * self.radii[:, None] / z * np.hypot(1, centres[:, :2] / z)
        pixels = (middles[:, None] + 0.9 * _DISC * halves[:, None]).round().astype(int)
        inside = ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=2)
        columns, rows = np.where(inside[..., None], pixels, 0).transpose(2, 0, 1)
        seen = inside & (np.abs(exact.depth[rows, columns] - z) < 1.25 * self.radii[:, None])
        return np.hstack((middles - halves, middles + halves)) + 0.5, seen.mean(axis=1)

    def labels(self, camera: Camera, pose: Array, exact: Frame, picked: Array | bool = False) -> Detections:
        """The open bolls that show. Each box is the whole outline, which centres a half-hidden boll."""
        boxes, visible = self.in_view(camera, pose, exact)
        shown = self.is_open & np.logical_not(picked) & (visible >= _LEAST_VISIBLE)
        boxes = boxes[shown].clip(0, (camera.width, camera.height) * 2)
        return Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int))


def boll_name(index: int) -> str:
    return f"boll{index}"


def grow_row(config: CottonConfig, seed: int) -> tuple[Scene, Bolls]:
    if config.camera.mount is None or config.camera.link or config.camera.ranging != "depth":
        raise InputError("The simulator's camera gives depth, and is on the platform: it needs camera.mount alone.")
    row, length, camera_pose = config.sim.row, config.platform.row_length, config.camera.mount.pose
    if length > MAX_ROW_LENGTH:
        raise InputError(f"The simulator grows at most {MAX_ROW_LENGTH:g} m. Lower platform.row_length for it.")
    random = np.random.default_rng(seed)
    low = np.array((row.start, camera_pose[1, 3] + row.distance[0], row.height[0]))
    high = np.array((row.start + length, camera_pose[1, 3] + row.distance[1], row.height[1]))
    open_count, green_count = max(1, round(row.bolls_per_metre * length)), round(row.green_per_metre * length)
    radii = np.concatenate((random.uniform(*row.diameter, open_count), random.uniform(0.03, 0.045, green_count))) / 2
    centres = _scatter(random, low, high, radii)

    shapes, surfaces = [], centres + TOWARDS_AISLE * radii[:, None]
    for index, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        if index < open_count:
            parts, surfaces[index] = plants.open_boll(random, boll_name(index), centre, radius)
            shapes += parts
        else:
            shapes.append(plants.green_boll(random, boll_name(index), centre, radius))
    bolls = Bolls(centres, radii, surfaces, np.arange(len(radii)) < open_count)
    shapes += _stems(random, bolls, low, high) + _leaves(random, bolls, low, high, row) + _field(random, low, high)

    view = config.sim.camera
    scene = Scene(
        shapes,
        plants.textures(random),
        sky=(random.uniform(0.45, 0.85), random.uniform(0.7, 0.88), random.uniform(0.88, 1.0)),
        sun_direction=np.array((random.uniform(-0.7, 0.7), random.uniform(0.1, 0.9), -0.8)),
        sunlight=random.uniform(0.35, 0.7),
        ambient_light=random.uniform(0.4, 0.65),
        robot=robot_description(config.arm, config.frames.base, config.camera),
        camera=Camera.ideal(view.width, view.height, np.radians(view.horizontal_fov_deg)),
        camera_pose=camera_pose,
        overview=looking_at((1.13, -1.27, 1.27), (0.15, 0.3, 0.52)),
    )
    return scene, bolls


def _scatter(random: Random, low: Array, high: Array, radii: Array) -> Array:
    """Centres drawn evenly from the canopy, such that no two bolls intersect."""
    centres = np.empty((len(radii), 3))
    for index, radius in enumerate(radii):
        for _ in range(1000):
            centres[index] = random.uniform(low, high)
            if (np.linalg.norm(centres[:index] - centres[index], axis=1) > 1.1 * (radii[:index] + radius)).all():
                break
        else:
            raise InputError("sim.row: the bolls do not fit. Lower bolls_per_metre, or widen distance and height.")
    return centres


def _stems(random: Random, bolls: Bolls, low: Array, high: Array) -> list[Shape]:
    along = np.arange(low[0], high[0] + _PLANT_SPACING, _PLANT_SPACING)
    feet = np.column_stack((along, (low[1] + high[1]) / 2 + random.normal(0.05, 0.04, len(along)), 0 * along))
    tops = feet + random.normal(0, 0.05, feet.shape) + (0, 0, high[2] + 0.1)
    shapes = [plants.stem(random, foot, top, 0.006) for foot, top in zip(feet, tops, strict=True)]
    for centre, radius in zip(bolls.centres, bolls.radii, strict=True):
        plant = np.abs(along - centre[0]).argmin()
        fork = feet[plant] + (tops[plant] - feet[plant]) * centre[2] / tops[plant, 2] * random.uniform(0.55, 0.85)
        shapes.append(plants.stem(random, fork, centre + radius * np.array((0, 0.6, -0.7)), 0.003))
    return shapes


def _leaves(random: Random, bolls: Bolls, low: Array, high: Array, row: RowConfig) -> list[Shape]:
    shapes = []
    centres, radii = bolls.centres[bolls.is_open], bolls.radii[bolls.is_open]
    for index in random.permutation(len(radii))[: round(row.hidden_share * len(radii))]:
        size, angle = random.uniform(0.035, 0.055), random.uniform(0, 2 * np.pi)
        # Seen from straight ahead, the leaf's edge covers from about a fifth to a half of the boll.
        aside = 0.82 * size + radii[index] * random.uniform(0.0, 0.5)
        ahead = radii[index] + random.uniform(0.02, 0.07)
        offset = np.array((aside * np.cos(angle), -ahead, aside * np.sin(angle)))
        shapes.append(plants.leaf(random, centres[index] + offset, size, scatter=0.2))
    wanted = len(shapes) + round(row.leaves_per_metre * (high[0] - low[0]))
    for _ in range(20 * wanted):
        place, size = random.uniform(low - (0.1, 0, 0.3), high + np.array((0.1, 0.2, 0.12))), random.uniform(0.03, 0.06)
        apart = centres - place
        hides = (np.hypot(apart[:, 0], apart[:, 2]) < radii + size) & (apart[:, 1] > -radii - size)
        if len(shapes) < wanted and not hides.any():
            shapes.append(plants.leaf(random, place, size, scatter=0.6))
    return shapes


def _field(random: Random, low: Array, high: Array) -> list[Shape]:
    """The ground, and the next row as a ragged hedge, in strips two metres long."""
    shapes = []
    hedge_y, soil, ripple = high[1] + 0.7, (0.62, 0.48, 0.34), random.uniform(0.01, 0.04)
    for start in np.arange(low[0] - 4, high[0] + 4, 2.0):
        x = np.linspace(start, start + 2, 17)
        ground = np.array([[(start, y, 0), (start + 2, y, 0)] for y in (hedge_y + 1, -2.5)])
        ridge = np.column_stack((x, np.full(17, hedge_y + 0.2), 1.0 + 0.06 * np.sin(5 * x) + ripple * np.sin(17 * x)))
        hedge = np.stack((ridge, np.column_stack((x, np.full(17, hedge_y), 0 * x))))
        shapes += [
            Shape("ground", *grid_mesh(ground), soil, "soil"),
            Shape("hedge", *grid_mesh(hedge), (1, 1, 1), "hedge"),
        ]
    return shapes
