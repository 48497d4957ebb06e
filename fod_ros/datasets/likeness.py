"""Near-duplicate photos: copies that were resized, recompressed, recoloured or mirrored, and neighbouring frames."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from scipy.fft import dctn
from scipy.spatial import KDTree

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Problem, Sample
from fod_ros.perception.photos import read_photo
from fod_ros.perception.suppression import iou

_SIDE = 32
_COARSE = 5
_NEIGHBOURS = 12
_ALIKE = 0.9
# In standard deviations of a thumbnail: no part of a copy differs from its original by more.
_COPY_DIFFERENCE = 0.15
_SAME_OBJECT = 0.3


def thumbnails(
    samples: Sequence[Sample], report: Callable[[float], None] = lambda _: None
) -> tuple[Array, list[Problem]]:
    """Reads every photo once. Those that cannot be read are blank, and listed."""
    small, problems = np.zeros((len(samples), _SIDE, _SIDE), np.uint8), []

    def shrink(index: int) -> None:
        try:
            grey = cv2.cvtColor(read_photo(samples[index].photo), cv2.COLOR_BGR2GRAY)
            small[index] = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        except InputError as error:
            problems.append(Problem(samples[index].photo, None, str(error)))

    with ThreadPoolExecutor(max(1, cv2.getNumThreads())) as pool:
        for done, _ in enumerate(pool.map(shrink, range(len(samples))), start=1):
            report(done / len(samples))
    return small, sorted(problems, key=str)


def near_duplicates(samples: Sequence[Sample], small: Array) -> list[tuple[int, int]]:
    """Pairs of indexes. A fixed camera makes all its photos look alike, so the objects must agree as well."""
    if len(samples) < 2:
        return []
    images = small.astype(np.float32)
    images -= images.mean(axis=(1, 2), keepdims=True)
    images /= images.std(axis=(1, 2), keepdims=True) + 1e-6
    coarse = dctn(images, axes=(1, 2), norm="ortho")[:, :_COARSE, :_COARSE] / _SIDE
    tree, pairs = KDTree(coarse.reshape(len(samples), -1)), set()
    for mirrored in (False, True):
        # Mirroring changes the sign of the odd horizontal frequencies.
        queries = (coarse * (-1 if mirrored else 1) ** np.arange(_COARSE)).reshape(len(samples), -1)
        nearest = tree.query(queries, _NEIGHBOURS, eps=2, distance_upper_bound=(2 - 2 * _ALIKE) ** 0.5)[1]
        for first, row in enumerate(nearest):
            image, boxes = images[first], samples[first].boxes
            if mirrored:
                image, boxes = image[:, ::-1], np.abs((1, 0, 1, 0) - boxes[:, (2, 1, 0, 3)])
            others = row[(row != first) & (row < len(samples))]
            for second in others[(images[others] * image).mean(axis=(1, 2)) > _ALIKE].tolist():
                if (
                    _same_objects(boxes, samples[second].boxes)
                    or np.abs(images[second] - image).max() < _COPY_DIFFERENCE
                ):
                    pairs.add((min(first, second), max(first, second)))
    return sorted(pairs)


def _same_objects(first: Array, second: Array) -> bool:
    if not (len(first) and len(second)):
        return False
    matched = iou(first, second) > _SAME_OBJECT
    return bool(min(matched.any(axis=0).mean(), matched.any(axis=1).mean()) > 0.5)
