"""What a box alone says of its object: its direction, and its size for any distance."""

from dataclasses import dataclass

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

# How far a box's centre is from its object's, as a share of the object's length.
BOX_ERROR = 0.025
_CUT_BOX_ERROR = 0.3


@dataclass(frozen=True)
class Sightlines:
    """`rays` pass through the boxes' centres, with z = 1. `spreads` are the boxes' half-sizes on that plane."""

    centres: Array
    halves: Array
    rays: Array
    ray_lengths: Array
    spreads: Array
    angular_radii: Array
    edge_error: Array

    @classmethod
    def through(cls, boxes: Array, camera: Camera) -> "Sightlines":
        boxes = np.asarray(boxes, float)
        if boxes.size and (boxes.ndim > 2 or boxes.shape[-1] != 4):
            raise InputError(f"Boxes must be N x 4 (x1 y1 x2 y2), not {boxes.shape}.")
        boxes = np.nan_to_num(boxes.reshape(-1, 4), posinf=0, neginf=0)
        centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        # Boxes count from pixel corners, the calibration from pixel centres.
        rays, corners = camera.rays(np.vstack((centres, centres + halves)) - 0.5).reshape(2, -1, 3)
        spreads, lengths = np.abs(corners - rays)[:, :2], np.linalg.norm(rays, axis=1)
        # Off the axis, a ball's outline is stretched away from the image's centre.
        radii = (spreads / np.hypot(1, rays[:, :2])).mean(axis=1) / lengths
        # What is beyond the image's edge may pull the box's centre off the object's.
        room = np.minimum(centres, (camera.width, camera.height) - centres) - halves
        cut = (room < 1 + 0.1 * halves.max(axis=1, keepdims=True)).any(axis=1)
        return cls(centres, halves, rays, lengths, spreads, radii, _CUT_BOX_ERROR * cut)

    def widths_at(self, distances: Array) -> Array:
        """Of balls whose near surfaces are this far away."""
        return np.asarray(2 * distances * self.angular_radii / (1 - self.angular_radii.clip(max=0.3)))

    def longest_of(self, widths: Array) -> Array:
        return np.asarray(widths * self.halves.max(axis=1) / self.halves.mean(axis=1))
