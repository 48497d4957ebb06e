"""Boxes and ranges made from the truth, for long statistical runs that cannot afford rendering and detection."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import Array, Detections, Points
from fod_ros.perception.views import View

_MISSED = 0.05
_BOX_NOISE_PX = 0.7
_LEAST_PX = 6


@dataclass(frozen=True)
class Glimpse:
    """A frame that has already been through the detector."""

    source: ClassVar[str] = "camera"
    stamp: int
    found: Detections
    view: View


@dataclass(frozen=True)
class GivenView:
    """`image` is a few random pixels, which differ from frame to frame as a live camera's do."""

    points: Points
    camera: Camera
    image: Array

    def locate(self, boxes: Array) -> Points:
        return self.points

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.zeros(len(columns))


def glimpse_of(
    stamp: int,
    centres: Array,
    sizes: Array,
    class_ids: Array,
    camera: Camera,
    pose: Array,
    range_noise: float,
    random: np.random.Generator,
) -> Glimpse:
    """Of balls, from a camera with that pose in the world. A range's standard deviation is `range_noise` times z²."""
    seen = apply(invert(pose), centres)
    middles = np.nan_to_num(camera.project(seen), nan=-1e6) + 0.5
    focal, z = camera.matrix[0, 0], seen[:, 2].clip(1e-3)
    halves = focal * sizes / 2 / z
    shown = ((middles >= 0) & (middles < (camera.width, camera.height))).all(axis=1) & (2 * halves >= _LEAST_PX)
    shown &= random.random(len(shown)) >= _MISSED
    seen, middles, halves, z, sizes = seen[shown], middles[shown], halves[shown, None], z[shown], sizes[shown]
    slip = random.normal(0, _BOX_NOISE_PX, middles.shape)
    boxes = np.hstack((middles + slip - halves, middles + slip + halves)).clip(0, (camera.width, camera.height) * 2)
    seen[:, :2] += slip * z[:, None] / focal
    ranges = np.linalg.norm(seen, axis=1)
    surfaces = seen * (1 + (random.normal(0, range_noise * z * z) - sizes / 2) / ranges)[:, None]
    sigma = np.hypot(range_noise * z * z, 2**0.5 * _BOX_NOISE_PX * z / focal)
    view = GivenView(Points(surfaces, sigma, sizes), camera, random.integers(0, 256, (27, 27), np.uint8))
    return Glimpse(stamp, Detections(boxes, np.full(len(boxes), 0.9), class_ids[shown], stamp), view)
