"""From one image's boxes and their ranges to tracks in the fixed frame."""

from abc import ABC, abstractmethod

import numpy as np

from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Odometry, Reading
from fod_ros.core.transforms import TransformHistory, apply, invert
from fod_ros.core.types import SECOND, Array, Detections, Tracks
from fod_ros.perception.tracker import Sightings, Tracker
from fod_ros.perception.views import View

_PROBES = np.array([(0, 0, 0), (-0.3, 0, 0), (0.3, 0, 0), (0, -0.3, 0), (0, 0.3, 0)])
# A camera this far from where its last motion would put it, in m or rad, has had its odometry reset.
_JUMP_METRES = 0.03
_JUMP_RADIANS = 0.08
_LOOSE_BOX = 0.9
# A camera that has moved this far, in m, cannot give the very same pixels, unless its picture is plain.
_MOVED = 0.005
_PLAIN_SHADES = 16


class Localiser(ABC):
    """What every cell's localiser does: it knows where the camera was, and refuses frames that cannot be true."""

    # The sources of the readings that `hear` is given.
    hears: tuple[str, ...] = (Odometry.source,)

    def __init__(self, config: CellConfig) -> None:
        self._config = config
        self._last: tuple[int, Array, Array] | None = None
        self.transforms = TransformHistory()
        if config.camera.mount:
            self.transforms.add(config.camera.link or config.frames.base, config.camera.frame, config.camera.mount.pose)

    def hear(self, reading: Reading) -> None:
        if isinstance(reading, Odometry):
            self.transforms.add(self._config.frames.fixed, self._config.frames.base, reading.pose, reading.stamp)

    def wants(self, stamp: int) -> bool:
        """Whether the frame captured then is worth detecting in. The lockstep loop asks, once for each."""
        return True

    def pose_at(self, found: Detections) -> Array:
        """The camera's, in the fixed frame."""
        camera = self._config.camera
        if camera.mount and found.frame_id.lstrip("/") != camera.frame:
            raise InputError(
                f"No transform places '{found.frame_id}', since camera.mount is for '{camera.frame}'. "
                "Set camera.frame to the images' frame."
            )
        return self.transforms.lookup(self._config.frames.fixed, found.frame_id, found.stamp)

    def update(self, found: Detections, view: View) -> Tracks:
        """Raises InputError, and changes nothing, for a frame that cannot be used."""
        pose, pixels = self.pose_at(found), view.image[::13, ::13].copy()
        place = pose[:3, 3]
        if self._last:
            stamp, last_place, last_pixels = self._last
            if -SECOND < found.stamp - stamp <= 0:
                raise InputError("An image repeats an earlier one's stamp or precedes it. Check the camera's clock.")
            if np.array_equal(pixels, last_pixels) and len(np.unique(pixels)) > _PLAIN_SHADES:
                if np.linalg.norm(place - last_place) > _MOVED:
                    raise InputError("The picture stays the same as the scene moves. Restart the camera's driver.")
                place = last_place
        tracks = self.track(found, view, pose)
        self._last = found.stamp, place, pixels
        return tracks

    @abstractmethod
    def track(self, found: Detections, view: View, pose: Array) -> Tracks:
        """`pose` is the camera's, in the fixed frame. May raise InputError, as `update` does."""


class PointLocaliser(Localiser):
    """For compact objects that stand still."""

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        self._tracker = Tracker(config.tracker, config.frames.fixed)
        self._previous: tuple[int, Array] | None = None
        self._rate: Array | None = None

    def track(self, found: Detections, view: View, pose: Array) -> Tracks:
        points = view.locate(found.boxes)
        self._follow(found.stamp, pose)
        ranges = np.linalg.norm(points.xyz, axis=1)
        usable = (ranges >= self._config.camera.min_range) & (ranges <= self._config.camera.max_range)
        centres = points.xyz * (1 + points.size / 2 / ranges)[:, None]
        # A score is the detector's estimate of its box's overlap with the object, so a low one means a loose box.
        sigma = np.hypot(points.sigma, _LOOSE_BOX * points.size * (1 - found.scores) ** 2)
        seen = Sightings(
            found.stamp,
            apply(pose, centres[usable]),
            sigma[usable],
            points.size[usable],
            found.class_ids[usable],
            facing=-pose[:3, 2],
        )
        return self._tracker.update(seen, lambda at, size: _in_plain_view(apply(invert(pose), at), size, view))

    def _follow(self, stamp: int, pose: Array) -> None:
        if self._previous:
            elapsed = (stamp - self._previous[0]) / SECOND
            change = (pose - self._previous[1])[:3]
            if self._rate is not None:
                *turned, moved = np.linalg.norm(change - self._rate * elapsed, axis=0)
                if elapsed < 0 or moved > _JUMP_METRES or max(turned) > _JUMP_RADIANS:
                    self._tracker.clear()
            self._rate = change / elapsed
        self._previous = (stamp, pose)


def _in_plain_view(centres: Array, size: Array, view: View) -> Array:
    """Whether each object is inside the image, with nothing in front of it."""
    camera = view.camera
    probes = centres[:, None] + _PROBES * size[:, None, None]
    pixels = np.nan_to_num(camera.project(probes.reshape(-1, 3)), nan=-1).clip(-1, 1e6).round().astype(np.intp)
    inside = ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)
    readings = view.depth_at(*pixels.T * inside)
    hidden = (readings > 0) & (readings < np.repeat(centres[:, 2] - 0.8 * size, len(_PROBES)))
    return np.asarray((inside & ~hidden).reshape(-1, len(_PROBES)).all(axis=1))
