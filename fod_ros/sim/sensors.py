"""What a real depth camera makes of a perfect image."""

import cv2
import numpy as np

from fod_ros.core.types import Array, Frame
from fod_ros.sim.config import SimCameraConfig

_HOLE_PX = 4
_SPARE_PX = 128
_FARTHEST = 10.0
_COLOUR_NOISE = 2.0


class NoisyCamera:
    """Each frame's noise is a random window on fields drawn once, since drawing it afresh costs more than rendering."""

    def __init__(self, config: SimCameraConfig, random: np.random.Generator) -> None:
        self._random = random
        shape = (config.height + _SPARE_PX, config.width + _SPARE_PX)
        self._depth_noise = random.standard_normal(shape, np.float32) * np.float32(config.depth_noise)
        self._colour_noise = random.normal(0, _COLOUR_NOISE, (*shape, 3)).round().astype(np.int8)
        patches = random.random((shape[0] // _HOLE_PX + 1, shape[1] // _HOLE_PX + 1)) >= config.depth_holes
        self._millimetres_or_hole = np.kron(patches, np.full((_HOLE_PX, _HOLE_PX), 1000, np.float32))

    def capture(self, stamp: int, colour: Array, depth: Array) -> Frame:
        def window(field: Array) -> Array:
            top, left = self._random.integers(_SPARE_PX, size=2)
            return field[top : top + depth.shape[0], left : left + depth.shape[1]]

        depth = depth * (depth < _FARTHEST)
        noisy = (depth + window(self._depth_noise) * depth * depth) * window(self._millimetres_or_hole) + 0.5
        grainy = cv2.add(colour, window(self._colour_noise), dtype=cv2.CV_8U)
        return Frame(stamp, grainy, noisy.clip(0, 65535).astype(np.uint16))
