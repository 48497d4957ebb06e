"""Near-duplicate photos: copies that were resized, recompressed, recoloured or mirrored, and neighbouring frames."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dct
from scipy.spatial import KDTree

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Problem, Sample
from fod_ros.perception.photos import read_photo
from fod_ros.perception.suppression import iou

_SIDE = 32
_COARSE = 5
_NEIGHBOURS = 12
_ROUNDS = 3
_ALIKE = 0.9
# In standard deviations of a thumbnail: how much any part of a copy may differ, and an object on average.
_COPY_DIFFERENCE = 0.15
_OBJECT_DIFFERENCE = 0.3
_SAME_PLACE = 0.5
# More boxes than this do not agree by chance.
_FEW_BOXES = 3


def thumbnails(
    samples: Sequence[Sample], report: Callable[[float], None] = lambda _: None
) -> tuple[Array, list[Problem]]:
    """Two for each photo: of the whole, and of its largest box. A photo that cannot be read is blank, and listed."""
    small, problems = np.zeros((len(samples), 2, _SIDE, _SIDE), np.uint8), []

    def shrink(index: int) -> None:
        sample = samples[index]
        try:
            grey = cv2.cvtColor(read_photo(sample.photo), cv2.COLOR_BGR2GRAY)
        except InputError as error:
            problems.append(Problem(sample.photo, None, str(error)))
            return
        small[index] = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        if 0 < len(sample.boxes) <= _FEW_BOXES:
            x1, y1, x2, y2 = max(sample.pixel_boxes(grey), key=lambda box: np.prod(box[2:] - box[:2])).astype(int)
            if (part := grey[y1 : y2 + 1, x1 : x2 + 1]).size:
                small[index, 1] = cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)

    with ThreadPoolExecutor(max(1, cv2.getNumThreads())) as pool:
        for done, _ in enumerate(pool.map(shrink, range(len(samples))), start=1):
            report(done / len(samples))
    return small, sorted(problems, key=str)


def near_duplicates(samples: Sequence[Sample], small: Array) -> list[tuple[int, int]]:
    """Pairs of indexes: not every pair, but enough to link each group."""
    waves = dct(np.eye(_SIDE), norm="ortho", axis=0)[:_COARSE]
    coarse = np.array([waves @ _normalised(each)[0] @ waves.T / _SIDE for each in small])
    groups, pairs, among = DisjointSet(range(len(samples))), set(), np.arange(len(samples))
    # A burst of frames fills all of a photo's neighbours, so the search is repeated with one photo for each group.
    for _ in range(_ROUNDS if len(samples) > 1 else 0):
        for first, second, mirrored in _neighbours(coarse, among):
            if _are_alike(samples[first], samples[second], small[first], small[second], mirrored):
                pairs.add((min(first, second), max(first, second)))
                groups.merge(first, second)
        if groups.n_subsets == len(among):
            break
        among = np.array(sorted(min(group) for group in groups.subsets()))
    return sorted(pairs)


def _neighbours(coarse: Array, among: Array) -> Iterator[tuple[int, int, bool]]:
    tree = KDTree(coarse[among].reshape(len(among), -1))
    for mirrored in (False, True):
        # Mirroring changes the sign of the odd horizontal frequencies.
        queries = (coarse[among] * (-1 if mirrored else 1) ** np.arange(_COARSE)).reshape(len(among), -1)
        nearest = tree.query(queries, _NEIGHBOURS, eps=2, distance_upper_bound=(2 - 2 * _ALIKE) ** 0.5)[1]
        for first, row in zip(among.tolist(), nearest, strict=True):
            yield from (
                (first, second, mirrored) for second in among[row[row < len(among)]].tolist() if second != first
            )


def _normalised(pair: Array) -> Array:
    """Both thumbnails, by the whole photo's brightness and contrast."""
    mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(pair[0]))
    return np.asarray((pair - np.float32(mean)) / np.float32(deviation + 1e-6))


def _are_alike(first: Sample, second: Sample, first_small: Array, second_small: Array, mirrored: bool) -> bool:
    """A fixed camera makes all its photos look alike, so the objects must agree as well."""
    own, others, boxes = _normalised(first_small), _normalised(second_small), first.boxes
    if mirrored:
        own, boxes = own[..., ::-1], np.abs((1, 0, 1, 0) - boxes[:, (2, 1, 0, 3)])
    if np.vdot(own[0], others[0]) < _ALIKE * _SIDE**2:
        return False
    difference = np.abs(own - others)
    if not (len(boxes) and len(second.boxes)):
        return bool(difference[0].max() < _COPY_DIFFERENCE)
    if max(len(boxes), len(second.boxes)) <= _FEW_BOXES and difference[1].mean() > _OBJECT_DIFFERENCE:
        return bool(difference[0].max() < _COPY_DIFFERENCE / 2)
    matched = (iou(boxes, second.boxes) > _SAME_PLACE) & (first.class_ids[:, None] == second.class_ids)
    return bool(
        min(matched.any(axis=0).mean(), matched.any(axis=1).mean()) > 0.5 or difference[0].max() < _COPY_DIFFERENCE
    )
