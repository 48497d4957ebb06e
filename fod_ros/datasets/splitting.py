"""Splitting photos so that near-duplicates stay together, and each split gets its share of every class."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fod_ros.core.errors import InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.datasets.likeness import near_duplicates, thumbnails


def split_samples(
    samples: Sequence[Sample], shares: Mapping[str, float], seed: int, report: Callable[[float], None] = lambda _: None
) -> dict[str, list[Sample]]:
    together, first_listed = DisjointSet(range(len(samples))), dict[object, int]()
    for pair in near_duplicates(samples, thumbnails(samples, report)[0]):
        together.merge(*pair)
    for index, sample in enumerate(samples):
        together.merge(index, first_listed.setdefault(sample.photo, index))
    groups = sorted(sorted(group) for group in together.subsets())

    # A column for the photos that show each class, and a last one for backgrounds.
    columns = 2 + max(int(sample.class_ids.max(initial=0)) for sample in samples)
    counts = np.zeros((len(groups), columns))
    for row, group in enumerate(groups):
        for index in group:
            counts[row, samples[index].class_ids if len(samples[index].boxes) else -1] += 1
    totals = counts.sum(axis=0)
    wanted = np.outer(list(shares.values()), totals)
    held, chosen = np.zeros_like(wanted), {name: list[int]() for name in shares}
    # Large groups go first, while there is room; each goes where its rarest class is furthest from its share.
    for row in sorted(np.random.default_rng(seed).permutation(len(groups)), key=lambda row: -len(groups[row])):
        rarest = np.where(counts[row] > 0, totals, np.inf).argmin()
        split = ((held[:, rarest] + (counts[row, rarest] - 1) / 2 + 1e-6) / wanted[:, rarest]).argmin()
        held[split] += counts[row]
        chosen[list(shares)[split]] += groups[row]
    if not all(chosen.values()):
        raise InputError(
            f"These {len(samples)} photos show only {len(groups)} distinct scenes, too few to split. Add other photos."
        )
    return {name: [samples[index] for index in sorted(indexes)] for name, indexes in chosen.items()}
