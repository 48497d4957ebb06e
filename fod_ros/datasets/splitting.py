"""Splitting photos so that near-duplicates stay together, and each split gets its share of every class."""

import hashlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fod_ros.core.errors import InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.datasets.likeness import near_duplicates, thumbnails

CUT_NOTE = (
    "most photos are near-duplicates of each other, so they are cut into runs by name. The score will be flattered"
)


def split_samples(
    samples: Sequence[Sample], shares: Mapping[str, float], seed: int, report: Callable[[float], None] = lambda _: None
) -> tuple[dict[str, list[Sample]], bool]:
    """The splits; and whether a group of near-duplicates was too large to keep together. `train` takes what is left."""
    groups = _groups(samples, report)
    run = max(1, int(len(samples) * min(shares.values()) / 2))
    oversized = [group for group in groups if len(group) > len(samples) * (1 + shares["train"]) / 2]
    groups = [group for group in groups if group not in oversized]
    groups += [group[start : start + run] for group in oversized for start in range(0, len(group), run)]

    # A column for the photos that show each class, and a last one for backgrounds.
    counts = np.zeros((len(groups), 2 + max(int(sample.class_ids.max(initial=0)) for sample in samples)))
    for row, group in enumerate(groups):
        for index in group:
            counts[row, samples[index].class_ids if len(samples[index].boxes) else -1] += 1
    totals = counts.sum(axis=0)
    rarest = np.where(counts > 0, totals, np.inf).argmin(axis=1)

    def order(row: int) -> tuple[float, bytes]:
        """Rare classes choose first. A hash of the name leaves most photos where they were when others are added."""
        name = samples[groups[row][0]].photo.parts[-2:]
        return totals[rarest[row]], hashlib.sha256(ascii((seed, name)).encode()).digest()

    room = {name: share * totals for name, share in shares.items() if name != "train"}
    chosen: dict[str, list[list[int]]] = {name: [] for name in shares}
    for row in sorted(range(len(groups)), key=order):
        name = next((name for name in room if room[name][rarest[row]] > counts[row, rarest[row]] / 2), "train")
        chosen[name].append(groups[row])
        if name in room:
            room[name] -= counts[row]
    for name in room:
        if not chosen[name] and chosen["train"]:
            chosen[name].append(chosen["train"].pop(int(np.argmin([len(group) for group in chosen["train"]]))))
    if not all(chosen.values()):
        raise InputError(f"These {len(samples)} photos show only {len(groups)} distinct scenes, too few to split.")
    indexes = {name: sorted(index for group in some for index in group) for name, some in chosen.items()}
    return {name: [samples[index] for index in some] for name, some in indexes.items()}, bool(oversized)


def _groups(samples: Sequence[Sample], report: Callable[[float], None]) -> list[list[int]]:
    together, first_listed = DisjointSet(range(len(samples))), dict[object, int]()
    for pair in near_duplicates(samples, thumbnails(samples, report)[0]):
        together.merge(*pair)
    for index, sample in enumerate(samples):
        together.merge(index, first_listed.setdefault(sample.photo, index))
    return sorted(sorted(group) for group in together.subsets())
