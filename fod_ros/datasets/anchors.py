"""Anchor sizes that suit a data set, by k-means with 1 - IoU as the distance (Redmon and Farhadi, 2017)."""

from collections.abc import Sequence

import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Sample, spread_over
from fod_ros.perception.photos import photo_size

RULES = ("kmeans", "keep_large", "coco")
# YOLOv3's, for an input of 416 px.
_COCO = np.array([(10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326)])
_PHOTOS_MEASURED = 2000
_MOST_SIZES = 5000
_STARTS = 5
_ROUNDS = 100


def object_sizes(samples: Sequence[Sample]) -> Array:
    """Widths and heights, as shares of each photo's long side."""
    sizes = []
    for sample in spread_over([sample for sample in samples if len(sample.boxes)], _PHOTOS_MEASURED):
        extent = np.array(photo_size(sample.photo))
        sizes.append((sample.boxes[:, 2:] - sample.boxes[:, :2]) * extent / extent.max())
    return np.vstack(sizes)


def shape_overlaps(sizes: Array, anchors: Array) -> Array:
    """The IoU of every size with every anchor, laid on one centre."""
    shared = np.minimum(sizes[:, None], anchors).prod(axis=2)
    overlaps: Array = shared / (sizes.prod(axis=1)[:, None] + anchors.prod(axis=1) - shared)
    return overlaps


def choose_anchors(rule: str, sizes: Array, input_size: int) -> Array:
    """Nine anchors, smallest first. `keep_large` takes the six smaller from k-means, and the rest from COCO."""
    if rule not in RULES:
        raise InputError(f"There is no rule '{rule}'. {choices(rule, RULES)}")
    anchors: Array = _COCO * min(1.0, input_size / 416)
    if rule != "coco":
        fitted = 6 if rule == "keep_large" else 9
        anchors[:fitted] = _kmeans(sizes, len(anchors))[:fitted]
    return anchors.clip(min=1).round(1)


def _kmeans(sizes: Array, count: int) -> Array:
    random = np.random.default_rng(0)
    sizes = random.permutation(sizes)[:_MOST_SIZES]
    best = max(
        (_settle(sizes, _scattered(sizes, count, random)) for _ in range(_STARTS)),
        key=lambda anchors: float(shape_overlaps(sizes, anchors).max(axis=1).mean()),
    )
    return best[np.argsort(best.prod(axis=1))]


def _scattered(sizes: Array, count: int, random: np.random.Generator) -> Array:
    """k-means++: each new start is likely to be far from the others."""
    anchors: Array = sizes[random.integers(len(sizes))][None]
    while len(anchors) < count:
        weights = (1 - shape_overlaps(sizes, anchors).max(axis=1)) ** 2 + 1e-12
        anchors = np.vstack((anchors, random.choice(sizes, p=weights / weights.sum())))
    return anchors


def _settle(sizes: Array, anchors: Array) -> Array:
    for _ in range(_ROUNDS):
        nearest, before = shape_overlaps(sizes, anchors).argmax(axis=1), anchors.copy()
        for cluster in np.unique(nearest):
            anchors[cluster] = np.median(sizes[nearest == cluster], axis=0)
        if (anchors == before).all():
            break
    return anchors
