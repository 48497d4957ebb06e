"""Small meshes and textures, from which the span and what hangs on it are made."""

from collections.abc import Sequence

import cv2
import numpy as np

from fod_ros.core.types import Array
from fod_ros.sim.scene import grid_mesh

Mesh = tuple[Array, Array, Array]


def tube(path: Array | Sequence[Sequence[float]], radii: float | Array | Sequence[float], sides: int = 6) -> Mesh:
    """Around a path that is nearly straight."""
    points = np.asarray(path, float)
    along = (points[-1] - points[0]) / np.linalg.norm(points[-1] - points[0])
    first = np.cross(along, (1, 0, 0) if abs(along[2]) > 0.9 else (0, 0, 1))
    first /= np.linalg.norm(first)
    turn = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = np.cos(turn) * first - np.sin(turn) * np.cross(along, first)
    return grid_mesh(points[:, None] + np.broadcast_to(radii, len(points))[:, None, None] * ring)


def ball(centre: Sequence[float] | Array, radii: Sequence[float] | Array, taper: float = 0.0) -> Mesh:
    """With a `taper`, it is narrower at the top."""
    down, turn = np.meshgrid(np.linspace(0.02, np.pi - 0.02, 9), np.linspace(0, 2 * np.pi, 13), indexing="ij")
    girth = np.sin(down) * (1 - taper * np.cos(down))
    unit = np.stack((girth * np.cos(turn), girth * np.sin(turn), np.cos(down)), axis=-1)
    return grid_mesh(unit * radii + centre)


def rod(start: Sequence[float] | Array, end: Sequence[float] | Array, radius: float, sides: int = 6) -> Mesh:
    """With closed ends."""
    path = np.linspace(start, end, 101)[[0, 1, 99, 100]]
    return tube(path, (radius / 50, radius, radius, radius / 50), sides)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh[0]) for mesh in meshes)])
    faces = [mesh[1] + start for mesh, start in zip(meshes, starts, strict=False)]
    return np.vstack([mesh[0] for mesh in meshes]), np.vstack(faces), np.vstack([mesh[2] for mesh in meshes])


def mottle(random: np.random.Generator, side: int, cells: Sequence[int]) -> Array:
    """Noise from 0 to 1 that tiles, with this many blotches across at each of its scales."""
    total = np.zeros((side, side), np.float32)
    for count in cells:
        coarse = np.tile(random.random((count, count), np.float32), (3, 3))
        total += cv2.resize(coarse, (3 * side, 3 * side), interpolation=cv2.INTER_CUBIC)[side:-side, side:-side]
    return np.asarray((total - total.min()) / np.ptp(total))


def as_texture(shades: Array) -> Array:
    """From grey or RGB, 0 to 1."""
    pixels = (255 * shades.clip(0, 1)).astype(np.uint8)
    return np.ascontiguousarray(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))
