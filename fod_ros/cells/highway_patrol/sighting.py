"""One frame's boxes, as places on the road with their sizes and heights."""

from dataclasses import dataclass

import numpy as np

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.relief import ReliefGauge
from fod_ros.core.types import Array, Detections
from fod_ros.perception.rectification import StereoRig
from fod_ros.perception.views import PlaneView, StereoView, View, on_plane

_MOST_BOXES = 24
_NESTED = 0.7
_DISPARITY_ERROR, _PITCH_ERROR, _LEAST_ERROR = 0.5, 0.005, 0.12
_EDGE_PX = 2


@dataclass(frozen=True)
class Sighting:
    """`place` is the middle of the object's near edge in the base frame, and `ray` runs there from the camera.

    `error` is along that ray. `rise` is the height of the box, were it upright; `height` is measured, or None.
    A box that is `cut` by the edge of what is searched tells less.
    """

    stamp: int
    class_id: int
    score: float
    box: Array
    place: complex
    ray: complex
    error: float
    width: float
    rise: float
    height: float | None
    cut: bool


class Rangefinder:
    def __init__(self, config: HighwayConfig, milepost_id: int | None) -> None:
        assert config.camera.mount
        self._config, self._mount, self._milepost_id = config, config.camera.mount.pose, milepost_id
        self._cameras: tuple[object, ...] = ()

    def sightings(self, found: Detections, view: View) -> list[Sighting]:
        """Raises InputError for a blind frame."""
        camera, mount, limits = view.camera, self._mount, self._config.camera
        boxes, is_post = found.boxes.astype(float), found.class_ids == self._milepost_id
        middles, focal = (boxes[:, 0] + boxes[:, 2]) / 2, camera.matrix[0, 0]
        feet, tops = (camera.rays(np.column_stack((middles, boxes[:, side])) - 0.5) for side in (3, 1))
        points, heights = on_plane(feet, mount), dict[int, float]()
        errors = points[:, 2] ** 2 * _PITCH_ERROR / mount[2, 3]
        rows = np.flatnonzero((points[:, 2] < 1.5 * limits.max_range) & ~_are_nested(found))[:_MOST_BOXES]
        if isinstance(view, StereoView):
            rig, gauge = self._stereo(view)
            # A post's foot may be hidden or off the road's level, so its plate is ranged.
            posts, plates = rows[is_post[rows]], boxes.copy()
            plates[:, 3] = np.minimum(boxes[:, 3], boxes[:, 1] + boxes[:, 2] - boxes[:, 0])
            ranges = dict(zip(posts.tolist(), view.locate(plates[posts]).xyz[:, 2].tolist(), strict=True))
            for row in rows[~is_post[rows]].tolist():
                if relief := gauge.measure(boxes[row], view.image, view.right):
                    ranges[row], heights[row] = relief.foot[2], relief.height
            for row, z in ranges.items():
                if 0.5 < z / points[row, 2] < 2:
                    points[row], errors[row] = feet[row] * z, z * z * _DISPARITY_ERROR / rig.focal / rig.baseline
        else:
            located = view.locate(boxes)
            if not isinstance(view, PlaneView):
                points, errors = feet * located.xyz[:, 2:], located.sigma
        size = np.array((camera.width, camera.height))
        searched = np.multiply(self._config.detector.region or (0, 0, 1, 1), (*size, *size))
        is_cut = ((boxes - searched) * (1, 1, -1, -1) < _EDGE_PX).any(axis=1)
        rays, rises = points @ mount[:3, :3].T, (tops - feet) @ mount[2, :3] * points[:, 2]
        widths = (boxes[:, 2] - boxes[:, 0]) * points[:, 2] / focal
        return [
            Sighting(
                found.stamp,
                int(found.class_ids[row]),
                float(found.scores[row]),
                boxes[row],
                complex(*mount[:2, 3]) + (ray := complex(*rays[row, :2])),
                ray,
                float(errors[row] + _LEAST_ERROR + is_cut[row] * widths[row] / 2),
                max(0.0, float(widths[row])),
                max(0.0, float(rises[row])),
                heights.get(row),
                bool(is_cut[row]),
            )
            for row in rows.tolist()
            if limits.min_range <= points[row, 2] <= limits.max_range
        ]

    def _stereo(self, view: StereoView) -> tuple[StereoRig, ReliefGauge]:
        if (cameras := (view.camera, view.right_camera)) != self._cameras:
            self._rig = StereoRig(*cameras)
            self._gauge, self._cameras = ReliefGauge(self._rig, self._mount), cameras
        return self._rig, self._gauge


def _are_nested(found: Detections) -> Array:
    """Whether each box is mostly within a better one of its class, or around one."""
    low, high = found.boxes[:, :2], found.boxes[:, 2:]
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
    areas = (high - low).prod(axis=1)
    nested = (shared > _NESTED * np.minimum(areas[:, None], areas)) & (found.class_ids[:, None] == found.class_ids)
    return np.asarray((nested & (found.scores[:, None] < found.scores)).any(axis=1))
