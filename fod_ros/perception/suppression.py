"""From a network's candidates to one box for each object."""

import cv2
import numpy as np

from fod_ros.core.types import Array, Detections

MAX_CANDIDATES = 10_000
MAX_OBJECTS = 1000
_SAME_OBJECT = 0.5
_VOTING_OVERLAP = 0.65
_VOTING_SCORE = 0.3
_VOTES_AT_ONCE = 64
_CANDIDATES_PER_BOX = 7


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair of corner boxes."""
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = first.T[..., None], np.ascontiguousarray(second.T)
    width, height = np.minimum(ax2, bx2) - np.maximum(ax1, bx1), np.minimum(ay2, by2) - np.maximum(ay1, by1)
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    ratio: Array = shared / ((ax2 - ax1) * (ay2 - ay1) + ((bx2 - bx1) * (by2 - by1) + 1e-9) - shared)
    return ratio


def suppress(candidates: Array, confidence: float, most: int = MAX_OBJECTS) -> Detections:
    """`candidates` has a column per candidate: four corners, then a score for each class."""
    best = candidates[4:].max(axis=0)
    likely = np.flatnonzero(best >= min(confidence, _VOTING_SCORE))
    if len(likely) > MAX_CANDIDATES:
        likely = likely[np.argpartition(-best[likely], MAX_CANDIDATES)[:MAX_CANDIDATES]]
    boxes, scores = candidates[:4, likely].T, best[likely]
    corner_and_size = np.hstack((boxes[:, :2], boxes[:, 2:] - boxes[:, :2]), dtype=np.float64)
    # The best boxes come from the best candidates, and the rest would cost the square of their number.
    tried = _CANDIDATES_PER_BOX * most
    while True:
        # Classes compete with each other: an object given two labels would be acted on twice.
        survivors = cv2.dnn.NMSBoxes(corner_and_size, scores, confidence * (1 - 1e-6), _SAME_OBJECT, 1, tried)  # type: ignore[arg-type]
        if len(survivors) >= most or tried >= len(scores):
            break
        tried += tried // 2
    kept = np.asarray(survivors, np.intp)[:most]
    voters = scores >= _VOTING_SCORE
    voted = _vote(boxes[kept], boxes[voters], scores[voters] ** 2)
    return Detections(voted, scores[kept], candidates[4:, likely[kept]].argmax(axis=0))


def _vote(boxes: Array, voters: Array, weights: Array) -> Array:
    """Each box becomes the mean of the candidates that agree with it, which is steadier than the best alone."""
    for start in range(0, len(boxes), _VOTES_AT_ONCE):
        some = boxes[start : start + _VOTES_AT_ONCE]
        votes = (iou(some, voters) > _VOTING_OVERLAP) * weights
        total = votes.sum(axis=1, keepdims=True)
        np.divide(votes @ voters, total, out=some, where=total > 0)
    return boxes


def suppress_by_class(candidates: Detections, same_object: float) -> Detections:
    """Plain non-maximum suppression, in which only boxes of one class compete."""
    likely = candidates.only(np.argsort(-candidates.scores, kind="stable")[:MAX_CANDIDATES])
    corner_and_size = np.hstack((likely.boxes[:, :2], likely.boxes[:, 2:] - likely.boxes[:, :2]), dtype=np.float64)
    # OpenCV sets classes apart by shifting them past the largest corner, which assumes that none is negative.
    corner_and_size[:, :2] -= corner_and_size[:, :2].min(initial=0)
    survivors = cv2.dnn.NMSBoxesBatched(corner_and_size, likely.scores, likely.class_ids, 0, same_object)  # type: ignore[arg-type]
    return likely.only(np.asarray(survivors, np.intp))
