"""From a network's candidates to one box for each object."""

import cv2
import numpy as np

from fod_ros.core.types import Array, Detections

MAX_CANDIDATES = 10_000
MAX_OBJECTS = 1000
OVERLAP = 0.5


def suppress(candidates: Array, confidence: float) -> Detections:
    """`candidates` has a column per candidate: four corners, then a score for each class."""
    best = candidates[4:].max(axis=0)
    likely = np.flatnonzero(best >= confidence)
    if len(likely) > MAX_CANDIDATES:
        likely = likely[np.argpartition(-best[likely], MAX_CANDIDATES)[:MAX_CANDIDATES]]
    chosen = candidates[:, likely]
    boxes, scores, class_ids = chosen[:4].T, best[likely], chosen[4:].argmax(axis=0)
    corner_and_size = np.hstack((boxes[:, :2], boxes[:, 2:] - boxes[:, :2]), dtype=np.float64)
    # Classes compete with each other: an object given two labels would be acted on twice.
    kept = np.asarray(cv2.dnn.NMSBoxes(corner_and_size, scores, 0.0, OVERLAP), np.intp)[:MAX_OBJECTS]  # type: ignore[arg-type]
    return Detections(boxes[kept], scores[kept], class_ids[kept])
