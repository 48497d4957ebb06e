"""One frame's evidence of range, from a depth camera, a stereo pair or a plane, as a localiser needs it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Points
from fod_ros.perception.depth import locate_by_depth, unit_of
from fod_ros.perception.sightlines import BOX_ERROR, Sightlines
from fod_ros.perception.stereo import locate_by_stereo

_LEAST_DEPTH_READINGS = 0.005
_LEAST_CONTRAST = 1.0


class View(Protocol):
    @property
    def camera(self) -> Camera: ...

    @property
    def image(self) -> Array:
        """The colour image; or the depth image, for a depth camera."""

    def locate(self, boxes: Array) -> Points:
        """Raises InputError for a blind frame, which must not pass for one with nothing in it."""

    def depth_at(self, columns: Array, rows: Array) -> Array:
        """In metres, and 0 where it is not known."""


@dataclass(frozen=True)
class DepthView:
    image: Array
    camera: Camera

    def locate(self, boxes: Array) -> Points:
        points, sparse = locate_by_depth(boxes, self.image, self.camera), self.image[::8, ::8]
        if np.mean((sparse > 0) & (sparse < 65535)) < _LEAST_DEPTH_READINGS:
            raise InputError("The depth image has no readings. Check the camera's lens and its projector.")
        return points

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.asarray(self.image[rows, columns] * unit_of(self.image))


@dataclass(frozen=True)
class StereoView:
    image: Array
    right: Array
    camera: Camera
    right_camera: Camera

    def locate(self, boxes: Array) -> Points:
        points = locate_by_stereo(boxes, self.image, self.right, self.camera, self.right_camera)
        require_contrast(self.image, "left image")
        require_contrast(self.right, "right image")
        return points

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.zeros(len(columns))


@dataclass(frozen=True)
class PlaneView:
    """One camera, with the pose `mount` over the plane z = 0, on which the objects lie."""

    image: Array
    camera: Camera
    mount: Array

    def locate(self, boxes: Array) -> Points:
        """Where the ray through each box's centre meets the plane."""
        require_contrast(self.image, "image")
        lines = Sightlines.through(boxes, self.camera)
        xyz = on_plane(lines.rays, self.mount)
        size = lines.widths_at(np.linalg.norm(xyz, axis=1))
        return Points(xyz, np.hypot(BOX_ERROR, lines.edge_error) * size, size)

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.zeros(len(columns))


def on_plane(rays: Array, pose: Array, height: float | Array = 0.0) -> Array:
    """Where a camera's rays meet the plane z = height of the frame that `pose` is in: in its own frame, or NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        along = (height - pose[2, 3]) / (rays @ pose[2, :3])
    return np.asarray(rays * np.where(np.isfinite(along) & (along > 0), along, np.nan)[:, None])


def require_contrast(image: Array, name: str) -> None:
    if image[::16, ::16].std(axis=(0, 1)).max() < _LEAST_CONTRAST:
        raise InputError(f"The {name} is blank. Check that camera's lens and its exposure.")
