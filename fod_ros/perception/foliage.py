"""How much of a box is green. Depth alone cannot tell an object from a leaf or an unripe fruit that covers it."""

import numpy as np

from fod_ros.core.types import Array

_GRID = np.stack(np.meshgrid(*[np.linspace(-0.4, 0.4, 9)] * 2), axis=-1).reshape(-1, 2)
_SAMPLES = 0.5 + _GRID[np.hypot(*_GRID.T) <= 0.41]
# Green's excess over the mean of red and blue, as a share of green. White stays below it in any daylight.
_EXCESS = 0.18


def green_shares(bgr: Array, boxes: Array) -> Array:
    """For boxes inside the image, the green share of each one's middle."""
    pixels = (boxes[:, None, :2] + _SAMPLES * (boxes[:, None, 2:] - boxes[:, None, :2])).astype(np.intp)
    colours = bgr[pixels[..., 1], pixels[..., 0]].astype(np.float32)
    return np.asarray((colours @ np.array((-0.5, 1 - _EXCESS, -0.5), np.float32) > 0).mean(axis=1))
