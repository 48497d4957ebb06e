"""From boxes to footprints on the belt, with the encoder interpolated to each exposure."""

from dataclasses import replace

import numpy as np

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.tracker import Footprints, Lumps, LumpTracker
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Odometry, Reading
from fod_ros.core.transforms import apply
from fod_ros.core.types import Array, Detections, nanoseconds
from fod_ros.perception.localiser import Localiser
from fod_ros.perception.views import View, on_plane, require_contrast

# A box this near the edge where lumps come or go, in px, may hold only a part of one.
_EDGE = 5
# Views less than this far apart, in m, are much the same view, and share one vote.
_NEW_VIEW = 0.04
_LEAST_VOTE = 0.02


class BeltLocaliser(Localiser):
    def __init__(self, config: SorterConfig, classes: int) -> None:
        super().__init__(config)
        self._sorter, self._delay = config, nanoseconds(config.belt.camera_delay_ms / 1000)
        self._tracker = LumpTracker(config.tracker, config.frames.fixed, classes)
        self._odometry: Odometry | None = None
        self._camera_x = np.inf

    def hear(self, reading: Reading) -> None:
        super().hear(reading)
        if isinstance(reading, Odometry):
            if self._odometry and reading.jumps_from(self._odometry):
                self._tracker.clear()
            self._odometry = reading

    def pose_at(self, found: Detections) -> Array:
        return super().pose_at(replace(found, stamp=found.stamp - self._delay))

    def track(self, found: Detections, view: View, pose: Array) -> Lumps:
        require_contrast(view.image, "image")
        config, camera = self._sorter, view.camera
        assert config.camera.mount
        searched = np.multiply(config.detector.region or (0, 0, 1, 1), (camera.width, camera.height) * 2)
        axis = int(np.abs(pose[0, :2]).argmax())
        low, high = searched[axis] + _EDGE, searched[axis + 2] - _EDGE
        found = found.only((found.boxes[:, axis] > low) & (found.boxes[:, axis + 2] < high))
        shapes = footprints(found.boxes, camera, pose, config.sorter.height_ratio)
        usable = (np.abs(shapes[:, 1]) <= config.belt.width / 2) & (shapes[:, 3:] > 0).all(axis=1)
        moved, self._camera_x = abs(pose[0, 3] - self._camera_x), pose[0, 3]
        weights = np.clip(moved / _NEW_VIEW, _LEAST_VOTE, 1) * found.scores[usable]
        edges = _on_belt(_edge_rays(searched[None], camera), pose, 0.0)[..., 0]
        if np.isnan(edges).any():
            raise InputError("The camera sees beyond the belt's plane. Point it down, or set detector.region.")
        view_ends, spacing = (edges.min(), edges.max()), max(moved, _NEW_VIEW)
        seen = Footprints(found.stamp, shapes[usable], found.class_ids[usable], weights, view_ends, spacing)
        lumps = self._tracker.update(seen, pose[0, 3] - config.camera.mount.xyz[0] + max(config.gates.distance))
        if self._tracker.is_lost:
            # Otherwise no lump would be confirmed, and everything would pass unsorted without a word.
            raise InputError("Lumps do not move as the encoder says. Check its wheel, or run fod calibrate belt.")
        return lumps


def footprints(boxes: Array, camera: Camera, pose: Array, height_ratio: float) -> Array:
    """Rows as in Footprints. A lump's outline is at half its height, which is taken from its size."""
    rays = _edge_rays(boxes, camera)
    apparent = np.ptp(_on_belt(rays, pose, 0.0)[..., :2], axis=1).mean(axis=1) * height_ratio / 2
    edges = _on_belt(rays, pose, np.repeat(apparent / (1 + apparent / pose[2, 3]), 4))
    low, high = edges.min(axis=1), edges.max(axis=1)
    return np.hstack(((low + high) / 2, (high - low)[:, :2]))


def _edge_rays(boxes: Array, camera: Camera) -> Array:
    """Through the middles of each box's four edges. Boxes count from pixels' corners, and rays from their centres."""
    left, top, right, bottom = boxes.T.astype(float) - 0.5
    x, y = (left + right) / 2, (top + bottom) / 2
    return camera.rays(np.column_stack((left, y, right, y, x, top, x, bottom)).reshape(-1, 2))


def _on_belt(rays: Array, pose: Array, height: float | Array) -> Array:
    return apply(pose, on_plane(rays, pose, height)).reshape(-1, 4, 3)
