"""Where a detector goes wrong at a confidence: which classes it confuses, and on which photos."""

import heapq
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

    @property
    def badness(self) -> float:
        """A miss weighs 1, and a false box its score."""
        return len(self.missed) + float(self.false.scores.sum())


def confusion(scores: Scores, confidence: float, classes: int) -> Array:
    """Rows are true classes and columns detected ones. The last of each is for nothing."""
    table = np.zeros((classes + 1, classes + 1), int)
    for truth, every in zip(scores.truths, scores.found, strict=True):
        found = every.only(every.scores >= confidence)
        rows = match(truth, found, same_class=False)
        np.add.at(table, (np.append(truth.class_ids, classes)[rows], found.class_ids), 1)
        np.add.at(table[:, classes], np.delete(truth.class_ids, rows[rows >= 0]), 1)
    return table


def mistakes_in(index: int, truth: Detections, candidates: Detections, confidence: float) -> Mistakes:
    found = candidates.only(candidates.scores >= confidence)
    rows = match(truth, found)
    return Mistakes(
        index, found.only(rows >= 0), found.only(rows < 0), truth.only(~np.isin(np.arange(len(truth)), rows))
    )


def worst_photos(scores: Scores, confidence: float, count: int) -> list[Mistakes]:
    pairs = enumerate(zip(scores.truths, scores.found, strict=True))
    photos = (mistakes_in(index, truth, found, confidence) for index, (truth, found) in pairs)
    return [photo for photo in heapq.nlargest(count, photos, key=lambda photo: photo.badness) if photo.badness]
