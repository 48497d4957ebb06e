"""The parts of a cotton plant, as meshes and textures."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fod_ros.core.types import Array
from fod_ros.sim.scene import Colour, Shape, grid_mesh, two_sided

Random = np.random.Generator
TOWARDS_AISLE = np.array([0.0, -1.0, 0.0])


def _tint(random: Random, first: Colour, second: Colour) -> Colour:
    red, green, blue = np.array(first) + random.random() * np.subtract(second, first)
    return red, green, blue


def _facing_aisle(random: Random, scatter: float) -> Array:
    """A rotation that turns z roughly towards the aisle, with any spin about it."""
    turn = Rotation.from_rotvec(random.normal(0, scatter, 3)) * Rotation.from_euler("ZX", (0, np.pi / 2))
    return np.asarray((turn * Rotation.from_euler("z", random.uniform(0, 2 * np.pi))).as_matrix())


def _sphere(rings: int, sectors: int) -> tuple[Array, Array, Array]:
    polar, azimuth = np.meshgrid(
        np.linspace(0.02, np.pi - 0.02, rings), np.linspace(0, 2 * np.pi, sectors), indexing="ij"
    )
    return (
        np.stack((np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)), -1),
        polar,
        azimuth,
    )


def open_boll(random: Random, name: str, centre: Array, radius: float) -> tuple[list[Shape], Array]:
    """Four or five locks of fibre in a dry burr, and the point of their surface that faces the aisle."""
    locks, turn = int(random.integers(4, 6)), _facing_aisle(random, 0.5)
    waves, phases = random.normal(0, 2.5, (3, 4)), random.uniform(0, 2 * np.pi, 4)

    def bulge(directions: Array) -> Array:
        azimuth = np.arctan2(directions[..., 1], directions[..., 0])
        lobes = (np.abs(np.sin(locks * azimuth / 2)) - 0.64) * np.hypot(directions[..., 0], directions[..., 1])
        return np.asarray(radius * (1 + 0.2 * lobes + 0.025 * np.sin(directions @ waves + phases).sum(axis=-1)))

    directions, _, _ = _sphere(9, 4 * locks + 1)
    surface = directions * bulge(directions)[..., None] @ turn.T + centre
    fibre = Shape(name, *grid_mesh(surface), _tint(random, (1, 1, 1), (0.92, 0.88, 0.8)), f"fibre{locks}")

    azimuth = np.linspace(0, 2 * np.pi, 2 * locks + 1)
    reach = np.where(np.arange(len(azimuth)) % 2, 0.6, random.uniform(1.0, 1.35))
    rim = np.column_stack((reach * np.cos(azimuth), reach * np.sin(azimuth), reach - 1.5))
    cup = np.stack((rim * (0.02, 0.02, 0) - (0, 0, 1.25), rim)) * radius @ turn.T + centre
    burr = Shape(
        f"{name}_burr", *two_sided(*grid_mesh(cup)), _tint(random, (0.2, 0.12, 0.07), (0.45, 0.3, 0.16)), "mottle"
    )
    return [fibre, burr], centre + TOWARDS_AISLE * bulge(TOWARDS_AISLE @ turn)


def green_boll(random: Random, name: str, centre: Array, radius: float) -> Shape:
    directions, polar, _ = _sphere(7, 11)
    pointed = directions * (1 + 0.3 * np.exp(-3 * polar))[..., None] * radius
    surface = pointed @ _facing_aisle(random, 1.0).T + centre
    return Shape(name, *grid_mesh(surface), _tint(random, (0.3, 0.5, 0.16), (0.66, 0.8, 0.45)), "mottle")


def leaf(random: Random, centre: Array, radius: float, scatter: float) -> Shape:
    """Five pointed lobes, slightly cupped. The outline lies between 0.7 and 1.1 radii from the centre."""
    azimuth = np.linspace(0, 2 * np.pi, 11)
    reach = np.array([1.1, 0.72, 1.0, 0.7, 0.85, 0.7, 0.85, 0.7, 1.0, 0.72, 1.1])
    rim = np.column_stack((reach * np.cos(azimuth), reach * np.sin(azimuth), -random.uniform(0, 0.25) * reach**2))
    surface = np.stack((rim * 0.005, rim)) * radius @ _facing_aisle(random, scatter).T + centre
    dry = random.random() < 0.25
    colour = _tint(random, *(((0.36, 0.17, 0.1), (0.62, 0.52, 0.2)) if dry else ((0.12, 0.28, 0.1), (0.4, 0.58, 0.22))))
    return Shape("leaf", *two_sided(*grid_mesh(surface)), colour, "veins")


def stem(random: Random, start: Array, end: Array, radius: float) -> Shape:
    across = np.linalg.svd((end - start)[None])[2][1:]
    angle = np.linspace(0, 2 * np.pi, 5) * -np.sign(np.cross(*across) @ (end - start))
    ring = np.column_stack((np.cos(angle), np.sin(angle))) @ across * radius
    surface = np.stack((start + ring, end + 0.7 * ring))
    return Shape("stem", *grid_mesh(surface), _tint(random, (0.25, 0.13, 0.09), (0.42, 0.32, 0.17)), "mottle")


def _clouds(random: Random, cells: int, side: int) -> Array:
    return cv2.resize(random.random((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def textures(random: Random) -> dict[str, Array]:
    around, outwards = np.meshgrid(np.linspace(0, 1, 64), np.linspace(0, 1, 64))
    shades = {
        "mottle": 0.7 + 0.3 * _clouds(random, 10, 64),
        "veins": 0.72 + 0.14 * _clouds(random, 12, 64) + 0.2 * np.cos(5 * np.pi * around) ** 40,
        "soil": 0.5 + 0.25 * _clouds(random, 12, 256) + 0.25 * _clouds(random, 90, 256),
    }
    for locks in (4, 5):
        seams = np.cos(locks * np.pi * around) ** 30 * (0.3 + 0.4 * outwards)
        shades[f"fibre{locks}"] = (0.86 + 0.14 * _clouds(random, 20, 64)) * (1 - seams)
    images = {name: np.dstack([shade] * 3) for name, shade in shades.items()}
    foliage, dryness = _clouds(random, 40, 256)[..., None], _clouds(random, 16, 256)[..., None]
    images["hedge"] = (0.25 + foliage) * (np.array((0.16, 0.3, 0.12)) + dryness * (0.22, -0.02, 0.02))
    return {name: (255 * image.clip(0, 1)).astype(np.uint8) for name, image in images.items()}
