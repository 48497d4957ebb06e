"""A depth image as the colour camera would have seen it."""

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.types import Array
from fod_ros.perception.depth import metres_per_unit

# Depth is gathered in cells this many of its own pixels wide, so that no gap shows the background through an object.
_CELL_PX = 1.4
_MOST_POINTS = 2**17


class Registration:
    """Points are gathered on an undistorted grid, the nearest winning, and each colour pixel then takes its cell's."""

    def __init__(self, depth: Camera, colour: Camera) -> None:
        self.cameras = depth, colour
        self._skip = int(np.ceil(np.sqrt(depth.width * depth.height / _MOST_POINTS)))
        self._rays = np.ascontiguousarray(_every_ray(depth, self._skip).reshape(-1, 3).T)
        self._focal = min(float(depth.matrix[0, 0]) / self._skip / _CELL_PX, float(colour.matrix[0, 0]))
        places = _every_ray(colour, 1)[..., :2].clip(-3, 3) * np.float32(self._focal)
        self._corner = places.min(axis=(0, 1)) - 1.5
        self._cell_of_pixel = (places - self._corner).astype(np.int16)
        self._size = self._cell_of_pixel.max(axis=(0, 1)).astype(np.int32) + 2

    def apply(self, depth: Array, pose: Array) -> Array:
        """`pose` is the depth camera's in the colour camera's frame. Gives float metres, with 0 for no reading."""
        unit = metres_per_unit(depth, self.cameras[0])
        ranges = depth[:: self._skip, :: self._skip].astype(np.float32).ravel()
        ranges[~((ranges > 0) & (ranges < 65535))] = np.nan
        x, y, z = (pose[:3, :3] * unit).astype(np.float32) @ self._rays * ranges + pose[:3, 3:].astype(np.float32)
        z[~(z > 0)] = np.inf
        # Whatever falls outside, or is no reading, lands in the border, which no colour pixel takes.
        scale, (width, height) = np.float32(self._focal) / z, self._size.tolist()
        columns = np.fmin(np.fmax(x * scale - self._corner[0], 0), width - 1).astype(np.int32)
        rows = np.fmin(np.fmax(y * scale - self._corner[1], 0), height - 1).astype(np.int32)
        nearest = np.full(height * width, np.inf, np.float32)
        np.minimum.at(nearest, rows * width + columns, z)
        nearest[np.isinf(nearest)] = 0
        return cv2.remap(nearest.reshape(height, width), self._cell_of_pixel, None, cv2.INTER_NEAREST)


def _every_ray(camera: Camera, skip: int) -> Array:
    pixels = np.stack(np.meshgrid(np.arange(0.0, camera.width, skip), np.arange(0.0, camera.height, skip)), axis=-1)
    return camera.rays(pixels.reshape(-1, 2)).reshape(*pixels.shape[:2], 3).astype(np.float32)
