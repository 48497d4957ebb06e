"""Where the object in each box is, from a stereo pair. Only the rows of the boxes are looked at.

Each box is cut into windows, and each window is sought along its row of the right image. Sky and other blank areas
match nothing, so they have no say. The range is the median of the windows that match clearly.
"""

from functools import lru_cache

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.types import Array, Points
from fod_ros.perception.correlation import CELL, gradients, match_windows
from fod_ros.perception.rectification import StereoRig
from fod_ros.perception.sightlines import BOX_ERROR, Sightlines

# The nearest object that is sought is displaced by this share of the image's width.
_WIDEST_DISPARITY = 0.3
_FEWEST_CELLS, _MOST_CELLS = 3, 8
_SUPPORT = 0.4
_LEAST_SCORE = 0.45
_LEAST_LEAD = 0.08
_LEAST_AGREEING = 0.06
# Nearer to zero than this, a disparity may be the sky's.
_LEAST_DISPARITY = 1.0
_DISPARITY_ERROR = 0.15
_LARGEST_ERROR = 0.7
_REFINED_WINDOWS = 9
_TWIN = 0.85

_rig_of = lru_cache(4)(StereoRig)


def locate_by_stereo(boxes: Array, left_bgr: Array, right_bgr: Array, left: Camera, right: Camera) -> Points:
    """Each box's object, on the ray through the box's centre in the left image. NaN where the pair cannot tell.

    The images are raw. For rectified ones, give `left.rectified` and `right.rectified`.
    """
    rig, lines = _rig_of(left, right), Sightlines.through(boxes, left)
    rig.check(left_bgr, right_bgr)
    # The middles of a box's sides are on the object's outline, so they bound it in the rectified image too.
    sides = lines.centres[:, None] + lines.halves[:, None] * ((-1, 0), (1, 0), (0, -1), (0, 1))
    outline = rig.left.rectified_pixels(sides.reshape(-1, 2).clip(0, (left.width, left.height)) - 0.5) + 0.5
    outline = outline.reshape(-1, 4, 2)
    corners = np.hstack((outline.min(axis=1), outline.max(axis=1)))
    measured = np.full((len(corners), 2), np.nan)
    for row in np.flatnonzero((lines.halves > 0).all(axis=1) & (corners[:, 2:] > corners[:, :2]).all(axis=1)):
        measured[row] = _disparity(rig, left_bgr, right_bgr, corners[row])
    disparity, error = measured.T
    # Range is not linear in disparity: twice this error reaches as far out as twice the disparity's does.
    error = error / np.maximum(disparity - 2 * error, disparity / 2)
    disparity[error > _LARGEST_ERROR] = np.nan
    z = rig.focal * rig.baseline / disparity / (lines.rays @ left.rotation[2])
    distance = z * lines.ray_lengths
    size = lines.widths_at(distance)
    sideways = lines.longest_of(size) * (BOX_ERROR + lines.edge_error)
    return Points(lines.rays * z[:, None], np.hypot(distance * error, sideways), size)


def _disparity(rig: StereoRig, left: Array, right: Array, box: Array) -> tuple[float, float]:
    """The disparity beyond that of infinity, and its error, in pixels."""
    bounds = rig.left.bounds.tolist()
    (x1, x2, columns), (y1, y2, bands) = (_in_cells(*box[i::2].tolist(), *bounds[i::2]) for i in (0, 1))
    scale, widest = (x2 - x1) / (columns * CELL), round(_WIDEST_DISPARITY * rig.left.camera.width)
    origin, margin = round(rig.at_infinity), round(3 * scale)
    patch, _ = rig.left.window(left, x1, y1, x2, y2)
    strip, start = rig.right.window(right, x1 - origin - widest, y1, x2 - origin + margin, y2)
    if strip.shape[1] < patch.shape[1] + 3 * scale:
        return np.nan, np.nan
    small_patch, small_strip = (gradients(_shrunk(each, scale, bands * CELL)) for each in (patch, strip))
    found = match_windows(small_patch[:, : columns * CELL], small_strip, _SUPPORT)
    disparities = x1 - start - rig.at_infinity - scale * found.shifts
    clear = np.flatnonzero(
        (found.scores > _LEAST_SCORE) & (found.scores - found.rivals > _LEAST_LEAD) & (disparities > _LEAST_DISPARITY)
    )
    clear = clear[np.argsort(disparities[clear])]
    values = disparities[clear]
    # A window that no other agrees with has matched by chance.
    agreeing = np.searchsorted(values, values + scale) - np.searchsorted(values, values - scale)
    kept = agreeing >= max(2, _LEAST_AGREEING * len(disparities))
    if not kept.any():
        return np.nan, np.nan
    clear, values = clear[kept], values[kept]
    middle, doubt = _middle_and_doubt(
        values, len(values) / len(disparities), 1 - found.textured[clear].sum() / max(1, found.textured.sum())
    )
    central = clear[np.argsort(np.abs(values - middle))[:_REFINED_WINDOWS]]
    surest = int(central[found.scores[central].argmax()])
    x, shift = surest % (columns - 1) * CELL, round(float(found.shifts[surest]))
    beyond, _ = rig.left.window(left, x1, y1, x2 + max(0, widest - round(middle)), y2)
    matched = small_strip[:, shift + x : shift + x + 2 * CELL]
    if _has_a_twin(matched, gradients(_shrunk(beyond, scale, bands * CELL))[:, x:]):
        return np.nan, np.nan
    if scale > 1:
        corners = np.column_stack(np.divmod(central, columns - 1))[:, ::-1] * patch.shape[::-1] / (columns, bands)
        size = 2 * np.divide(patch.shape[::-1], (columns, bands))
        middle -= _refinement(patch, strip, corners, size, scale * found.shifts[central], scale)
    return middle, float(np.hypot(doubt, _DISPARITY_ERROR * scale**0.5))


def _in_cells(low: float, high: float, least: int, most: int) -> tuple[int, int, int]:
    """A span near this one and within the bounds, and its number of cells. A long span's cells are enlarged."""
    cells = min(max(round((high - low) / CELL), _FEWEST_CELLS), _MOST_CELLS)
    length = min(cells * CELL if cells < _MOST_CELLS else max(round(high - low), cells * CELL), most - least)
    start = min(max(round((low + high - length) / 2), least), most - length)
    return start, start + length, cells


def _shrunk(grey: Array, scale: float, rows: int) -> Array:
    if scale == 1 and len(grey) == rows:
        return grey
    return cv2.resize(grey, None, fx=1 / scale, fy=rows / len(grey), interpolation=cv2.INTER_AREA)


def _middle_and_doubt(ordered: Array, matched_share: float, hidden_share: float) -> tuple[float, float]:
    """Windows that did not match could move the median, and another layer could be the object itself.

    Texture that matches nothing is `hidden` from the right camera, or straddles an edge: some other depth is there.
    The weights are empirical, from Middlebury's pairs.
    """
    reach = 0.05 + 0.3 * (1 - matched_share)
    shares = np.array((0.25, 0.5 - reach, 0.5, 0.5 + reach, 0.85))
    places = np.interp(shares * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    farthest, low, middle, high, nearest = places.tolist()
    spread = 0.6 * max(middle - low, high - middle, nearest - middle - 2, middle - farthest - 2)
    unseen = middle * (0.6 * max(0.0, hidden_share - 0.35) + 0.05 * max(0.0, 0.6 - matched_share))
    return middle, max(spread, unseen)


def _has_a_twin(matched: Array, left: Array) -> bool:
    """Whether what matched in the right image fits further along the left one too, as with two poles or a fence."""
    width = matched.shape[1]
    products, places = matched.T @ left, left.shape[1] - width + 1
    energy = np.convolve(np.einsum("yx,yx->x", left, left), np.ones(width), "valid")
    scores = sum(products[x, x : x + places] for x in range(width)) / np.sqrt(energy + 1)
    # A shallow edge fits nearly as well a little further on, and is no twin: between twins the fit is lost.
    own = scores[:2].max()
    return bool(scores[np.minimum.accumulate(scores) < own / 3].max(initial=0) > _TWIN * own)


def _refinement(patch: Array, strip: Array, corners: Array, size: Array, shifts: Array, scale: float) -> float:
    """How much further along the strip windows found in shrunken images lie, at full resolution."""
    (width, height), reach, moves = size.astype(int).tolist(), int(scale) + 1, []
    for (x, y), shift in zip(corners.astype(int).tolist(), shifts.tolist(), strict=True):
        first = max(x + round(shift) - reach, 0)
        window, area = patch[y : y + height, x : x + width], strip[y : y + height, first : first + width + 2 * reach]
        if area.shape[1] >= width + 2:
            scores = cv2.matchTemplate(area, window, cv2.TM_CCOEFF_NORMED)[0]
            if 0 < (best := int(scores.argmax())) < len(scores) - 1:
                before, peak, after = scores[best - 1 : best + 2].tolist()
                moves.append(first + best + (after - before) / (4 * peak - 2 * before - 2 * after) - x - shift)
    return float(np.median(moves)) if moves else 0.0
