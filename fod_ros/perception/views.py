"""One frame's evidence of range, from a depth camera or a stereo pair, in the terms that the localiser needs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Points
from fod_ros.perception.depth import locate_by_depth, unit_of
from fod_ros.perception.stereo import locate_by_stereo

_LEAST_DEPTH_READINGS = 0.005
_LEAST_CONTRAST = 1.0


class View(Protocol):
    @property
    def camera(self) -> Camera: ...

    def locate(self, boxes: Array) -> Points:
        """Raises InputError for a blind frame, which must not pass for one with nothing in it."""

    def depth_at(self, columns: Array, rows: Array) -> Array:
        """In metres, and 0 where it is not known."""


@dataclass(frozen=True)
class DepthView:
    depth: Array
    camera: Camera

    def locate(self, boxes: Array) -> Points:
        points, sparse = locate_by_depth(boxes, self.depth, self.camera), self.depth[::8, ::8]
        if np.mean((sparse > 0) & (sparse < 65535)) < _LEAST_DEPTH_READINGS:
            raise InputError("The depth image has no readings. Check the camera's lens and its projector.")
        return points

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.asarray(self.depth[rows, columns] * unit_of(self.depth))


@dataclass(frozen=True)
class StereoView:
    left: Array
    right: Array
    camera: Camera
    right_camera: Camera

    def locate(self, boxes: Array) -> Points:
        points = locate_by_stereo(boxes, self.left, self.right, self.camera, self.right_camera)
        for name, image in (("left", self.left), ("right", self.right)):
            if image[::16, ::16].std(axis=(0, 1)).max() < _LEAST_CONTRAST:
                raise InputError(f"The {name} image is blank. Check that camera's lens and its exposure.")
        return points

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.zeros(len(columns))
