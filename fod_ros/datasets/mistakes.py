"""Where a detector goes wrong at a confidence: which classes it confuses, and on which photos."""

from dataclasses import dataclass

import numpy as np

from fod_ros.core.types import Array, Detections
from fod_ros.datasets.metrics import Scores, match


@dataclass(frozen=True)
class Mistakes:
    """One photo's detections, right and false, and the objects that it missed. `index` is the photo's place."""

    index: int
    right: Detections
    false: Detections
    missed: Detections


def confusion(scores: Scores, confidence: float, classes: int) -> Array:
    """Rows are true classes and columns detected ones. The last of each is for nothing."""
    table = np.zeros((classes + 1, classes + 1), int)
    for truth, every in zip(scores.truths, scores.found, strict=True):
        found = every.only(every.scores >= confidence)
        rows = match(truth, found, same_class=False)
        np.add.at(table, (np.append(truth.class_ids, classes)[rows], found.class_ids), 1)
        np.add.at(table[:, classes], np.delete(truth.class_ids, rows[rows >= 0]), 1)
    return table


def worst_photos(scores: Scores, confidence: float, count: int) -> list[Mistakes]:
    """A miss weighs 1, and a false box its score."""
    photos = []
    for index, (truth, every) in enumerate(zip(scores.truths, scores.found, strict=True)):
        found = every.only(every.scores >= confidence)
        rows = match(truth, found)
        missed = truth.only(~np.isin(np.arange(len(truth)), rows))
        if len(missed) or (rows < 0).any():
            photos.append(Mistakes(index, found.only(rows >= 0), found.only(rows < 0), missed))
    return sorted(photos, key=lambda photo: -len(photo.missed) - photo.false.scores.sum())[:count]
