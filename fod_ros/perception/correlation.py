"""Matching the windows of a patch along the rows of a strip, by normalised correlation of horizontal gradients."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from fod_ros.core.types import Array

# A window is two cells square, and windows overlap by one.
CELL = 5
# Added to a window's squared gradients, so that faint noise correlates with nothing.
_NOISE_ENERGY = 0.7
_TEXTURED_ENERGY = 12.0
_KNEE = 0.25
# A rival this few places from the best is the same peak.
_PEAK = np.arange(-2, 3)


class Matches(NamedTuple):
    """For each window, row by row: where along the strip it fits best, its score there, and the next peak's."""

    shifts: Array
    scores: Array
    rivals: Array
    textured: Array


def gradients(grey: Array) -> Array:
    """Compressed, so that one strong edge does not drown the texture beside it."""
    slope = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 16, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(slope / np.sqrt(slope * slope + _KNEE))


def match_windows(patch: Array, strip: Array, support: float) -> Matches:
    """`patch` is a whole number of cells. Windows lean towards what suits the whole patch, by the weight `support`."""
    bands, columns, places = len(patch) // CELL, patch.shape[1] // CELL, strip.shape[1] - patch.shape[1] + 1
    cells = patch.reshape(bands, CELL, columns, CELL).transpose(0, 2, 1, 3).reshape(bands, columns, CELL**2)
    row, column = strip.strides
    spots = as_strided(strip, (bands, CELL, CELL, strip.shape[1] - CELL + 1), (CELL * row, row, column, column))
    spots = spots.reshape(bands, CELL**2, -1)

    def along(table: Array, column_stride: int) -> Array:
        """From places in the strip to shifts of the patch: each column of cells starts one cell further on."""
        strides = (table.strides[0], column_stride + CELL * table.itemsize, table.itemsize)
        return as_strided(table, (len(table), table.shape[1] if column_stride else columns - 1, places), strides)

    products = cells @ spots
    scores = _windows(along(products, products.strides[1]))
    energy = np.einsum("bkp,bkp->bp", spots, spots)
    energy = energy[1:] + energy[:-1]
    scores *= along(1 / np.sqrt(energy[:, CELL:] + energy[:, :-CELL] + _NOISE_ENERGY), 0)
    scores = scores.reshape(-1, places)
    own_energy = _windows(np.einsum("bck,bck->bc", cells, cells)).ravel()
    scores /= np.sqrt(own_energy + _NOISE_ENERGY)[:, None]

    leaning = scores + support * scores.mean(axis=0)
    best, every = leaning.argmax(axis=1), np.arange(len(scores))[:, None]
    near = (best[:, None] + _PEAK).clip(0, places - 1)
    _, before, peak, after, _ = scores[every, near].T
    lead = leaning[every[:, 0], best]
    leaning[every, near] = -1
    offset = (after - before) / (2 * np.maximum(2 * peak - before - after, 1e-3))
    # A best place at either end may only be the slope of a peak beyond it.
    found = (best > 0) & (best < places - 1) & (np.abs(offset) < 1)
    return Matches(best + offset, peak * found, peak - (lead - leaning.max(axis=1)), own_energy > _TEXTURED_ENERGY)


def _windows(cells: Array) -> Array:
    rows = cells[1:] + cells[:-1]
    return np.asarray(rows[:, 1:] + rows[:, :-1])
