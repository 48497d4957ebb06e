"""What a replay notes of each frame: its count of boxes, its score, and whether it is among the worst."""

import heapq
from array import array
from typing import NamedTuple

import numpy as np

from fod_ros.core.types import Array, Detections
from fod_ros.datasets.metrics import score
from fod_ros.datasets.mistakes import Mistakes, mistakes_in

_WORST_KEPT = 8


class Suspect(NamedTuple):
    badness: float
    number: int
    seconds: float
    image: Array
    mistakes: Mistakes


class FrameLog:
    """With truth, the worst frames have the most mistakes. Without, they differ most in count from the frame before."""

    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self.seconds, self.counts = array("d"), array("i")
        self.true_counts: list[tuple[float, int]] = []
        self._truths: list[Detections] = []
        self._found: list[Detections] = []
        self._worst: list[Suspect] = []

    def add(self, number: int, seconds: float, image: Array, found: Detections) -> None:
        if not self._truths:
            nothing, change = found.only(slice(0)), abs(len(found) - (self.counts[-1] if self.counts else len(found)))
            self._suspect(Suspect(change, -number, seconds, image, Mistakes(number, found, nothing, nothing)))
        self.seconds.append(seconds)
        self.counts.append(len(found))

    def add_truth(self, number: int, seconds: float, image: Array, candidates: Detections, truth: Detections) -> None:
        """`candidates` go down to the confidence that AP needs."""
        if not self._truths:
            self._worst.clear()
        self._truths.append(truth)
        self._found.append(candidates)
        self.true_counts.append((seconds, len(truth)))
        mistakes = mistakes_in(number, truth, candidates, self._confidence)
        self._suspect(Suspect(mistakes.badness, -number, seconds, image, mistakes))

    @property
    def worst(self) -> list[Suspect]:
        return sorted(self._worst, reverse=True)

    def metrics(self) -> dict[str, float | None]:
        if not any(map(len, self._truths)):
            return {}
        scores = score(self._truths, self._found)
        return {"ap50": scores.ap50, "ap": scores.ap, **scores.at(self._confidence)}

    def timeline(self) -> dict[str, Array]:
        truth = {"true": np.array(self.true_counts)} if self.true_counts else {}
        return {"detected": np.column_stack((self.seconds, self.counts)), **truth}

    def _suspect(self, suspect: Suspect) -> None:
        (heapq.heappush if len(self._worst) < _WORST_KEPT else heapq.heappushpop)(self._worst, suspect)
