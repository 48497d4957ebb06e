"""COCO average precision; and precision, recall and the road crews' rates at a confidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from fod_ros.core.types import Array, Detections
from fod_ros.datasets.labelled import Sample
from fod_ros.perception.photos import read_photo
from fod_ros.perception.suppression import iou

# AP needs the whole curve, so detectors are scored down to this confidence.
FLOOR_CONFIDENCE = 0.005
# COCO's: a box is small below 32 px squared, and large above 96.
SIZES = ("small", "medium", "large")
# COCO's cap. A photo with over half as many objects is allowed more, or a good detector would seem to miss them.
_BOXES_PER_PHOTO = 100


@dataclass(frozen=True)
class Scores:
    """`confidences` holds every detection's score, best first, and `hits` whether it matched at IoU 0.5.

    `precisions` is COCO's table, by IoU (10), recall (101), class and size (any, then SIZES). Its classes are
    `class_ids`, those that have a true box; a size with no true box is -1.
    """

    truths: Sequence[Detections]
    found: Sequence[Detections]
    confidences: Array
    hits: Array
    class_ids: list[int]
    precisions: Array

    @property
    def boxes(self) -> int:
        return sum(map(len, self.truths))

    @property
    def ap50(self) -> float:
        return float(self.precisions[0, ..., 0].mean())

    @property
    def ap(self) -> float:
        return float(self.precisions[..., 0].mean())

    def by_class(self, classes: Sequence[str]) -> dict[str, dict[str, float | None]]:
        return {classes[each]: _ap(self.precisions[:, :, row, 0]) for row, each in enumerate(self.class_ids)}

    def by_size(self) -> dict[str, dict[str, float | None]]:
        return {size: _ap(self.precisions[..., column]) for column, size in enumerate(SIZES, start=1)}

    def at(self, confidence: float) -> dict[str, float]:
        kept = self.hits[self.confidences >= confidence]
        return rates(self.boxes, len(kept), int(kept.sum()))

    def best_confidence(self) -> float:
        """The confidence with the highest F1, midway to the next score so that no true find sits on the edge."""
        if not self.hits.any():
            return 0.5
        best = (2 * self.hits.cumsum() / (np.arange(1, len(self.hits) + 1) + self.boxes)).argmax()
        return float(np.append(self.confidences, FLOOR_CONFIDENCE)[best : best + 2].mean())


def rates(objects: int, detections: int, right: int) -> dict[str, float]:
    """A, F and M are the road crews'. M counts false detections as finds, so `miss_rate` stands beside it."""
    precision = right / max(detections, 1)
    return {
        "precision": precision,
        "recall": right / objects,
        "a_rate": precision,
        "f_rate": (detections - right) / max(detections, 1),
        "m_rate": (objects - detections) / objects,
        "miss_rate": 1 - right / objects,
    }


def _ap(precisions: Array) -> dict[str, float | None]:
    tables = {"ap50": precisions[0], "ap": precisions}
    return {name: float(table[table >= 0].mean()) if (table >= 0).any() else None for name, table in tables.items()}


def evaluate(
    detect: Callable[[Array], Detections], samples: Sequence[Sample], report: Callable[[float], None] = lambda _: None
) -> Scores:
    truths, found = [], []
    for sample in samples:
        photo = read_photo(sample.photo)
        truths.append(sample.truth_in(photo))
        found.append(counted(truths[-1], detect(photo)))
        report(len(found) / len(samples))
    return score(truths, found)


def most_counted(truth: Detections) -> int:
    return max(_BOXES_PER_PHOTO, 2 * len(truth))


def counted(truth: Detections, found: Detections) -> Detections:
    """The boxes of one photo that are scored."""
    return found.only(np.arange(min(len(found), most_counted(truth))))


def score(truths: Sequence[Detections], found: Sequence[Detections]) -> Scores:
    found = [counted(truth, each) for truth, each in zip(truths, found, strict=True)]
    confidences = np.concatenate([each.scores for each in found])
    hits = np.concatenate([match(truth, each) >= 0 for truth, each in zip(truths, found, strict=True)])
    order = np.argsort(-confidences, kind="stable")
    class_ids = np.unique(np.concatenate([truth.class_ids for truth in truths])).tolist()
    return Scores(truths, found, confidences[order], hits[order], class_ids, _precisions(truths, found, class_ids))


def match(truth: Detections, found: Detections, same_class: bool = True) -> Array:
    """For each detection, the row of the true box that it finds at IoU 0.5, or -1. The surest choose first."""
    overlap = iou(found.boxes, truth.boxes) * ((found.class_ids[:, None] == truth.class_ids) | (not same_class))
    rows = np.full(len(found), -1)
    for index in np.argsort(-found.scores, kind="stable"):
        if overlap[index].max(initial=0) >= 0.5:
            rows[index] = overlap[index].argmax()
            overlap[:, rows[index]] = 0
    return rows


def _annotations(photos: Sequence[Detections]) -> list[dict[str, Any]]:
    rows = (
        (photo_id, box, confidence, class_id)
        for photo_id, each in enumerate(photos)
        for box, confidence, class_id in zip(each.boxes.tolist(), each.scores, each.class_ids, strict=True)
    )
    return [
        {
            "id": number,
            "image_id": photo_id,
            "category_id": int(class_id),
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
            "score": float(confidence),
            "iscrowd": 0,
        }
        for number, (photo_id, (x1, y1, x2, y2), confidence, class_id) in enumerate(rows, start=1)
    ]


def _precisions(truths: Sequence[Detections], found: Sequence[Detections], class_ids: list[int]) -> Array:
    if not any(map(len, found)):
        # The library needs a box, and this one overlaps nothing.
        found = [Detections(np.array([[-9.0, -9, -8, -8]]), np.zeros(1), np.array(class_ids[:1])), *found[1:]]
    reference = COCO(
        {
            "images": [{"id": photo_id} for photo_id in range(len(truths))],
            "categories": [{"id": class_id} for class_id in class_ids],
            "annotations": _annotations(truths),
        }
    )
    evaluation = COCOeval_faster(
        reference, reference.loadRes(_annotations(found)), "bbox", print_function=lambda *_: None
    )
    evaluation.params.maxDets = [max(map(len, found))]
    evaluation.evaluate()
    evaluation.accumulate()
    return np.asarray(evaluation.eval["precision"][..., -1])
