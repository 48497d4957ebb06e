"""How high the thing in a box stands above the road around it, from a stereo pair.

A degree of pitch is 26 cm of height at 15 m, far more than the objects have, so the mount cannot say where the road
is. The right image is warped until the mount's road would match the left; what is left over in the box's surroundings
is the real road's offset, and what the box has beyond that is height. Both are searched for together.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fod_ros.core.types import Array
from fod_ros.perception.rectification import StereoRig

# Disparities are tried in steps of a pixel over this.
_STEPS = 3
_MOST_TILT = np.radians(2.5)
_BOX_PX = (48, 24)
_BESIDE, _BEYOND, _RIM = 14, 3, 2
_CLEAR_MATCH = 0.72
_FLAT_BIAS = 0.025
# A plank that lies askew meets the road higher up in one part of its box, or misses a part. These are shares of it.
_PARTS, _PART_PX, _FEET = 3, 10, (0, 0.3, 1.1)


@dataclass(frozen=True)
class Relief:
    """`foot` is where the middle of the box's lower edge meets the road, in the left camera's optical frame."""

    foot: Array
    height: float


class ReliefGauge:
    """`mount` is the left camera's pose over the road z = 0."""

    def __init__(self, rig: StereoRig, mount: Array) -> None:
        self._rig, self._height = rig, float(mount[2, 3])
        self._to_rays = np.linalg.inv(rig.left.matrix @ rig.left.camera.rotation)
        # Times a rectified pixel (x, y, 1), the disparity of the road there.
        self._road = -mount[2, :3] @ self._to_rays * rig.focal * rig.baseline / self._height

    def measure(self, box: Array, left: Array, right: Array) -> Relief | None:
        """None where the two images do not clearly match."""
        rig, middle = self._rig, (box[:2] + box[2:]) / 2
        sides = np.array(((box[0], middle[1]), (middle[0], box[1]), (box[2], middle[1]), (middle[0], box[3])))
        outline = rig.left.rectified_pixels(sides - 0.5)
        (x1, y1), (x2, y2) = outline.min(axis=0), outline.max(axis=0)
        scale = int(np.ceil(max(1, (x2 - x1) / _BOX_PX[0], (y2 - y1) / _BOX_PX[1])))
        slope, foot = self._road[1], np.array(((x1 + x2) / 2, y2, 1))
        tilts = int(np.ceil(_MOST_TILT * rig.focal * slope * _STEPS / scale))
        rises = int(np.ceil(slope * (y2 - y1) * _STEPS / scale)) + 1
        if not (views := self._aligned(left, right, (x1, y1, x2, y2), scale, tilts, tilts + rises)):
            return None
        patch, shifted, (origin_x, origin_y) = views
        misfit = np.abs(shifted - patch[:, None])
        rows = origin_y + scale * np.arange(len(patch))
        columns = np.rint((np.array((x1, x2)) - origin_x) / scale + (-_RIM, _RIM + 1)).clip(0).astype(int)
        in_box = (rows > y1 - scale) & (rows < y2)
        if not (inside := misfit[in_box, :, columns[0] : columns[1]]).size:
            return None
        parts = min(_PARTS, inside.shape[2] // _PART_PX + 1)
        of_parts = np.add.reduceat(inside, np.arange(parts) * inside.shape[2] // parts, axis=2)
        of_road = misfit.sum(axis=(0, 2)) - of_parts.sum(axis=(0, 2))
        # An object rises from its foot as a wall would, up to its top, and is level from there back.
        feet = y2 - np.array(_FEET)[:, None] * (y2 - y1)
        walls = np.rint(slope * (feet - rows[in_box]).clip(0) * _STEPS / scale).astype(int)
        offsets, tops = np.arange(2 * tilts + 1), np.arange(rises + 1)
        shifts = offsets[:, None, None, None] + np.minimum(walls, tops[:, None, None])
        own = of_parts[np.arange(walls.shape[1]), shifts].sum(axis=3).min(axis=2).sum(axis=2)
        total = of_road[offsets, None] + own * (1 + _FLAT_BIAS * np.minimum(tops, _STEPS))
        offset, top = np.unravel_index(total.argmin(), total.shape)
        disparity = self._road @ foot + (offset - tilts) * scale / _STEPS
        if offset in (0, 2 * tilts) or disparity < 1 or not total.min() < _CLEAR_MATCH * np.median(total[:, 0]):
            return None
        rise = top * scale / _STEPS
        at_top = max(disparity - max(0.0, slope * (y2 - y1) - rise) / 2, rise, 1)
        return Relief(self._to_rays @ foot * rig.focal * rig.baseline / disparity, float(self._height * rise / at_top))

    def _aligned(
        self, left: Array, right: Array, box: tuple[float, ...], scale: int, below: int, above: int
    ) -> tuple[Array, Array, tuple[float, float]] | None:
        """The left image's edges around the box; the right's, as rows x shifts x columns; and their first pixel."""
        rig, (x1, y1, x2, y2) = self._rig, box
        margin = scale * np.array((_BESIDE, _BEYOND))
        low = np.maximum(np.floor((x1, y1) - margin), rig.left.bounds[:2]).astype(int)
        size = (np.minimum(np.ceil(np.add((x2, y2), margin)) + 1, rig.left.bounds[2:]).astype(int) - low) // scale
        if (size < 4).any():
            return None
        (x, y), (columns, rows), centre = low.tolist(), size.tolist(), (scale - 1) / 2
        across, down, constant = self._road + np.array((0, 0, rig.at_infinity))
        start = (1 - across) * (x + centre) - down * (y + centre) - constant - above * scale / _STEPS
        first = int(start - down * rows * scale) - 2 * scale
        last = int(start + (columns + (below + above) / _STEPS + 4) * scale) + 1
        # Near the left edge, the right camera does not see the object.
        if x1 - (across * x1 + down * y2 + constant) < rig.right.bounds[0]:
            return None
        patch, _ = rig.left.window(left, x, y, x + columns * scale, y + rows * scale)
        strip, first = rig.right.window(right, first, y, last, y + rows * scale)
        if strip.shape[0] != patch.shape[0] or strip.shape[1] < 4 * scale:
            return None
        warp = np.array((((1 - across) / _STEPS, -down, (start - first - centre) / scale), (0, 1, 0)))
        width, flags = (columns - 1) * _STEPS + 1, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(
            _edges(strip, scale), warp, (width + below + above, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        shifted = sliding_window_view(fine, width, axis=1)[:, ::-1, ::_STEPS]
        return _edges(patch, scale)[:, 1:-1], shifted[:, :, 1:-1], (x + centre + scale, y + centre)


def _edges(grey: Array, scale: int) -> Array:
    """Along the rows only, since the warp slides rows past each other. The root keeps one bright edge from ruling."""
    small: Array = grey[:, : grey.shape[1] // scale * scale].astype(np.float32)
    if scale > 1:
        small = cv2.resize(small, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    slopes = cv2.filter2D(small, -1, np.array([[-1, -2, 0, 2, 1]], np.float32), borderType=cv2.BORDER_REPLICATE)
    return np.asarray(slopes / np.sqrt(np.abs(slopes) + 16))
