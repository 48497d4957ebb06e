"""COCO average precision, and precision and recall at a confidence."""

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
# COCO's cap. A photo with over half as many objects is allowed more, or a good detector would seem to miss them.
_BOXES_PER_PHOTO = 100


@dataclass(frozen=True)
class Scores:
    """`confidences` holds every detection's score, best first, and `hits` whether it matched at IoU 0.5."""

    ap50: float
    ap: float
    photos: int
    boxes: int
    confidences: Array
    hits: Array

    def precision_and_recall(self, confidence: float) -> tuple[float, float]:
        kept = self.hits[self.confidences >= confidence]
        return float(kept.sum() / max(len(kept), 1)), float(kept.sum() / self.boxes)

    def best_confidence(self) -> float:
        """The confidence with the highest F1."""
        f1 = 2 * self.hits.cumsum() / (np.arange(1, len(self.hits) + 1) + self.boxes)
        return float(self.confidences[f1.argmax()]) if self.hits.any() else 0.5


def evaluate(
    detect: Callable[[Array], Detections], samples: Sequence[Sample], report: Callable[[float], None] | None = None
) -> Scores:
    truths, found = [], []
    for sample in samples:
        photo = read_photo(sample.photo)
        truths.append(Detections(sample.pixel_boxes(photo), np.ones(len(sample.boxes)), sample.class_ids))
        boxes, most = detect(photo), max(_BOXES_PER_PHOTO, 2 * len(sample.boxes))
        found.append(Detections(boxes.boxes[:most], boxes.scores[:most], boxes.class_ids[:most]))
        if report:
            report(len(found) / len(samples))
    return score(truths, found)


def score(truths: Sequence[Detections], found: Sequence[Detections]) -> Scores:
    confidences = np.concatenate([each.scores for each in found])
    hits = np.concatenate([_hits(truth, each) for truth, each in zip(truths, found, strict=True)])
    order = np.argsort(-confidences, kind="stable")
    ap50, ap = _average_precision(truths, found) if len(hits) else (0.0, 0.0)
    return Scores(ap50, ap, len(truths), sum(map(len, truths)), confidences[order], hits[order])


def _hits(truth: Detections, found: Detections) -> Array:
    overlap = iou(found.boxes, truth.boxes) * (found.class_ids[:, None] == truth.class_ids)
    hits = np.zeros(len(found), bool)
    for index in np.argsort(-found.scores, kind="stable"):
        if overlap[index].max(initial=0) >= 0.5:
            hits[index] = True
            overlap[:, overlap[index].argmax()] = 0
    return hits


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


def _average_precision(truths: Sequence[Detections], found: Sequence[Detections]) -> tuple[float, float]:
    annotations = _annotations(truths)
    reference = COCO(
        {
            "images": [{"id": photo_id} for photo_id in range(len(truths))],
            "categories": [{"id": class_id} for class_id in sorted({row["category_id"] for row in annotations})],
            "annotations": annotations,
        }
    )
    evaluation = COCOeval_faster(
        reference, reference.loadRes(_annotations(found)), "bbox", print_function=lambda *_: None
    )
    evaluation.params.maxDets = [max(map(len, found))]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"][:, :, :, 0, -1]
    return float(precision[0].mean()), float(precision.mean())
