"""What a real camera makes of a perfect image."""

from dataclasses import replace

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.settings import Vector
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array, Frame
from fod_ros.sim.config import SimCameraConfig

_HOLE_PX = 4
_SPARE_PX = 128
_FARTHEST = 10.0
_COLOUR_NOISE = 2.0


class NoisyCamera:
    """Each frame's noise is a random window on fields drawn once, since drawing it afresh costs more than rendering."""

    def __init__(self, config: SimCameraConfig, random: np.random.Generator) -> None:
        self._random, self._shape = random, (config.height, config.width)
        shape = (config.height + _SPARE_PX, config.width + _SPARE_PX)
        self._depth_noise = random.standard_normal(shape, np.float32) * np.float32(config.depth_noise)
        self._colour_noise = random.normal(0, _COLOUR_NOISE, (*shape, 3)).round().astype(np.int8)
        patches = random.random((shape[0] // _HOLE_PX + 1, shape[1] // _HOLE_PX + 1)) >= config.depth_holes
        self._millimetres_or_hole = np.kron(patches, np.full((_HOLE_PX, _HOLE_PX), 1000, np.float32))

    def capture(self, exact: Frame) -> Frame:
        depth = None if exact.depth is None else self._sensed(exact.depth)
        colour = self._grainy(exact.colour)
        return Frame(exact.stamp, colour, depth, None if exact.right is None else self._grainy(exact.right))

    def _window(self, field: Array) -> Array:
        top, left = self._random.integers(_SPARE_PX, size=2)
        return field[top : top + self._shape[0], left : left + self._shape[1]]

    def _grainy(self, colour: Array) -> Array:
        return cv2.add(colour, self._window(self._colour_noise), dtype=cv2.CV_8U)

    def _sensed(self, depth: Array) -> Array:
        depth = depth * (depth < _FARTHEST)
        noisy = (depth + self._window(self._depth_noise) * depth * depth) * self._window(self._millimetres_or_hole)
        return np.asarray((noisy + 0.5).clip(0, 65535).astype(np.uint16))


def knocked(frame: Frame, camera: Camera, rpy: Vector) -> Frame:
    """What the camera would show if it were turned on its mount. Of a stereo pair, only the left is."""
    turn, size = from_rpy((0, 0, 0), rpy)[:3, :3], (camera.width, camera.height)
    to_unturned = camera.matrix @ turn @ np.linalg.inv(camera.matrix)
    colour = cv2.warpPerspective(
        frame.colour, to_unturned, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    if frame.depth is None:
        return replace(frame, colour=colour)
    depth = cv2.warpPerspective(frame.depth, to_unturned, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST)
    rows, columns = np.ogrid[: camera.height, : camera.width]
    stretch = to_unturned[2, 0] * columns + to_unturned[2, 1] * rows + to_unturned[2, 2]
    return replace(frame, colour=colour, depth=(depth / stretch).astype(np.float32))
