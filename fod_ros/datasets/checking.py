"""What a set of labelled photos holds, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Dataset, Problem
from fod_ros.datasets.likeness import near_duplicates, thumbnails
from fod_ros.perception.photos import photo_size


@dataclass(frozen=True)
class Findings:
    """The arrays have a row for each box: `sizes` in pixels, `centres` as shares. `leaks` are in `problems` too."""

    class_ids: Array
    sizes: Array
    centres: Array
    splits: dict[str, dict[str, int]]
    counts: dict[str, dict[str, int]]
    leaks: list[tuple[Path, Path]]
    problems: list[Problem]


def check(dataset: Dataset, source: Path, report: Callable[[float], None]) -> Findings:
    listed = {(split, sample.photo): sample for split, samples in dataset.splits.items() for sample in samples}
    splits, samples = [split for split, _ in listed], list(listed.values())
    small, unreadable = thumbnails(samples, report)
    problems, leaks = [*dataset.problems, *unreadable], []
    for first, second in near_duplicates(samples, small):
        if splits[first] != splits[second]:
            leaks.append((samples[first].photo, samples[second].photo))
            text = f"this {splits[second]} photo is much like one in {splits[first]}, so it flatters the score: "
            problems.append(Problem(samples[second].photo, None, f"{text}{samples[first].photo}", fatal=False))

    broken = {problem.file for problem in unreadable}
    readable = [sample for sample in samples if sample.photo not in broken and len(sample.boxes)]
    boxes = np.vstack([np.empty((0, 4)), *(sample.boxes for sample in readable)])
    scales = np.vstack([np.empty((0, 2)), *(np.tile(photo_size(s.photo), (len(s.boxes), 1)) for s in readable)])
    class_ids = np.concatenate([np.empty(0, int), *(sample.class_ids for sample in readable)])
    counts = {name: dict.fromkeys(dataset.splits, 0) for name in dataset.classes}
    totals = {split: {"images": 0, "boxes": 0, "backgrounds": 0} for split in dataset.splits}
    for split, sample in zip(splits, samples, strict=True):
        totals[split]["images"] += 1
        totals[split]["boxes"] += len(sample.boxes)
        totals[split]["backgrounds"] += not len(sample.boxes)
        for class_id in sample.class_ids.tolist():
            counts[dataset.classes[class_id]][split] += 1
    sizes, centres = (boxes[:, 2:] - boxes[:, :2]) * scales, (boxes[:, :2] + boxes[:, 2:]) / 2
    problems += [Problem(source, None, remark, fatal=False) for remark in _class_remarks(counts)]
    if not len(class_ids):
        problems.append(Problem(source, None, "no photo has a box"))
    return Findings(class_ids, sizes, centres, totals, counts, leaks, problems)


def _class_remarks(counts: dict[str, dict[str, int]]) -> list[str]:
    spellings = defaultdict(list)
    for name in counts:
        spellings["".join(name.casefold().split()).replace("_", "")].append(name)
    return [
        *(f"the classes {names} differ only in spelling" for names in spellings.values() if len(names) > 1),
        *(f"the class '{name}' has no box in {split}" for name in counts for split, n in counts[name].items() if not n),
    ]
