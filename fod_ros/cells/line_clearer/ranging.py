"""How far along the line the object in a box is.

A kite or a strip of film fills little of its box, and the ground behind is richly textured, so the median that
`locate_by_stereo` takes would be the ground's. Here only those edges have a say that a distant background does not
explain, and that are not the conductor's.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fod_ros.cells.line_clearer.pair import Pair
from fod_ros.cells.line_clearer.sight import Sighting
from fod_ros.core.config import CameraConfig
from fod_ros.core.types import Array, Detections
from fod_ros.perception.suppression import iou

_ROWS = 20
# Gradients are capped, so that an outline matches whatever lies behind it in each image.
_CAP = 30
_NOISE = 14
# The background is at least this many times camera.max_range away.
_BACKGROUND = 2.5
# An object's parts differ in disparity by up to this share.
_DEPTH = 0.14
_LEAST_SUPPORT_A_ROW = 6
_LEAST_LEAD = 1.15
_DISPARITY_ERROR = 0.3
_SHAPE_ERROR = 0.02
_SAME_OBJECT, _LEAST_OWN_SHARE = 0.5, 0.3
_Placed = tuple[tuple[float, float, float], float, tuple[float, float]]


class Ranger:
    """`outline` is the conductor's in the left image, as the tracer gives it."""

    def __init__(self, config: CameraConfig, pair: Pair, outline: tuple[Array, Array, Array]) -> None:
        self._pair, self._outline, self._farthest = pair, outline, config.max_range
        self._most = math.ceil(pair.disparity_at_a_metre / config.min_range)
        self._background = 1 + int(pair.disparity_at_a_metre / config.max_range / _BACKGROUND)

    def sightings(self, left: Array, right: Array, found: Detections, boxes: Array) -> Iterator[Sighting]:
        """`boxes` are in the rectified image. Those are left out that the pair cannot range, or that are too far."""
        overlaps = iou(boxes, boxes)
        for row, box in enumerate(boxes):
            others = boxes[(overlaps[row] > 0) & (overlaps[row] < _SAME_OBJECT)]
            if placed := self._place(left, right, box, others):
                yield Sighting(int(found.class_ids[row]), *placed, tuple(found.boxes[row].tolist()))

    def _place(self, left: Array, right: Array, box: Array, others: Array) -> _Placed | None:
        pair, (height, width) = self._pair, left.shape[:2]
        x1, y1, x2, y2 = (box + np.array((-2, 0, 3, 1))).clip(0, (width, height) * 2).astype(int).tolist()
        if min(x2 - x1, y2 - y1) < 4:
            return None
        rows, columns = np.arange(y1, y2, -(-(y2 - y1) // _ROWS)), np.arange(x1, x2)
        support = self._support(left, right, rows, columns) * _own_pixels(rows, columns, others)[:, None]
        if (layer := self._layer(support.sum(axis=(0, 2)), len(rows))) is None:
            return None
        weights = support[:, layer].astype(np.float32) ** 2
        pixels = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
        forward = pair.directions(pixels)[:, 0].reshape(len(rows), 1, -1)
        reaches = forward * (pair.disparity_at_a_metre / np.arange(layer.start, layer.stop))[:, None]
        # A twisted kite has one side nearer than its tie, and one farther; so each side counts alike, if it shows.
        sides = np.s_[..., : len(columns) // 2], np.s_[..., len(columns) // 2 :]
        shown = [side for side in sides if weights[side].sum() > 0.1 * weights.sum()]
        ahead = float(np.mean([np.average(reaches[side], weights=weights[side]) for side in shown]))
        if not 0 < ahead <= self._farthest:
            return None
        middle = (box[:2] + box[2:]) / 2
        marks = np.array(((box[0], middle[1]), (box[2], middle[1]), (middle[0], box[1]), (middle[0], box[3]))) - 0.5
        rays = pair.directions(marks)
        if rays[:, 0].min() <= 0:
            return None
        (x, high_y, _), (_, low_y, _), (*_, top), (*_, bottom) = (
            pair.pose[:3, 3] + rays * ahead / rays[:, :1]
        ).tolist()
        sigma = math.hypot(_DISPARITY_ERROR * ahead**2 / pair.disparity_at_a_metre, _SHAPE_ERROR)
        xyz, halves = (x, (high_y + low_y) / 2, (top + bottom) / 2), (abs(high_y - low_y) / 2, abs(top - bottom) / 2)
        return xyz, sigma, halves

    def _support(self, left: Array, right: Array, rows: Array, columns: Array) -> Array:
        """For each row, disparity and column, how much better that pixel's edge fits there than in the background."""
        first, last = int(columns[0]), int(columns[-1]) + 1
        patch, strip = _gradients(left[rows], first, last), _gradients(right[rows], first - self._most, last)
        shifted = sliding_window_view(strip, len(columns), axis=2)[:, :, ::-1]
        costs = np.abs(shifted - patch[:, :, None]).sum(axis=0, dtype=np.int16)
        unexplained = np.minimum(costs[:, : self._background].min(axis=1), np.abs(patch).sum(axis=0, dtype=np.int16))
        on_rows, middles, halves = self._outline
        middle, half = (np.interp(rows, on_rows, each)[:, None] for each in (middles, halves))
        unexplained[np.abs(columns - middle) < half + 2] = 0
        return np.asarray(np.maximum((unexplained - _NOISE)[:, None] - costs, 0))

    def _layer(self, scores: Array, rows: int) -> slice | None:
        """The disparities of the best supported object, if it stands out."""
        scores = scores - np.median(scores)
        best = int(scores.argmax())
        spread = 1 + int(_DEPTH * best)
        low, high = max(best - spread, self._background), min(best + spread + 1, len(scores))
        rival = max(scores[: max(low - spread, 0)].max(initial=0), scores[high + spread :].max(initial=0))
        is_clear = scores[best] > max(_LEAST_SUPPORT_A_ROW * rows, _LEAST_LEAD * rival)
        return slice(low, high) if is_clear and self._background < best < self._most else None


def _own_pixels(rows: Array, columns: Array, others: Array) -> Array:
    """Along a line, objects stand one behind another, and a bright one would give its range to a dull one."""
    own = np.ones((len(rows), len(columns)), bool)
    for left, top, right, bottom in others.tolist():
        own &= ~(((rows >= top) & (rows <= bottom))[:, None] & (columns >= left) & (columns <= right))
    return own if own.mean() >= _LEAST_OWN_SHARE else np.ones_like(own)


def _gradients(rows: Array, first: int, last: int) -> Array:
    """Colours x rows x columns. There are none beyond the image's edges."""
    slopes = cv2.Sobel(rows, cv2.CV_16S, 1, 0, ksize=1)[:, max(first, 0) : last].clip(-_CAP, _CAP)
    planes = np.zeros((3, len(rows), last - first), np.int16)
    planes[..., max(-first, 0) :] = slopes.transpose(2, 0, 1)
    return planes
