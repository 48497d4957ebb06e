"""A set of labelled photos, whatever format it came from. Pixels stay on disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.types import Array, Detections

# Simulator renders are named so; a model that saw objects in nothing else may not drive a real machine.
RENDERED_MARK = "fod_render_"
SPLITS = ("train", "val", "test")
UNSPLIT = "all"
# Rounding in labelling tools puts boxes this far past the edge, as a share of the photo.
_OVERHANG = 0.01


@dataclass(frozen=True)
class Problem:
    """A `fatal` one stops training and scoring. The others were mended in reading, or only deserve a look."""

    file: Path
    line: int | None
    text: str
    fatal: bool = True

    def __str__(self) -> str:
        # A message from reading a file already names it.
        if self.text.removeprefix("Cannot read ").startswith(str(self.file)):
            return self.text
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.text}"


@dataclass(frozen=True)
class Sample:
    """`boxes` are corners, as shares of the photo's width and height."""

    photo: Path
    boxes: Array
    class_ids: Array

    def pixel_boxes(self, image: Array) -> Array:
        height, width = image.shape[:2]
        return self.boxes * (width, height, width, height)

    def truth_in(self, image: Array) -> Detections:
        return Detections(self.pixel_boxes(image), np.ones(len(self.boxes)), self.class_ids)


@dataclass(frozen=True)
class Label:
    """A box as its file gave it: corners as shares of the photo, perhaps past its edge."""

    line: int | None
    class_id: int
    corners: tuple[float, ...]


def mended_sample(photo: Path, file: Path, labels: Sequence[Label], problems: list[Problem]) -> Sample:
    """Clips boxes to the photo and drops empty and repeated ones, noting each in `problems`."""
    kept: dict[tuple[float, ...], None] = {}
    for label in labels:
        left, top, right, bottom = corners = [min(max(value, 0.0), 1.0) for value in label.corners]
        row, remark = (*corners, label.class_id), ""
        if min(right - left, bottom - top) < 1e-6:
            remark = "a box has no area inside the photo, and is left out"
        elif row in kept:
            remark = "a box is given twice, and counts once"
        else:
            kept[row] = None
            if min(label.corners) < -_OVERHANG or max(label.corners) > 1 + _OVERHANG:
                remark = "a box passes the photo's edge, and is clipped"
        if remark:
            problems.append(Problem(file, label.line, remark, fatal=False))
    table = np.array(list(kept), np.float32).reshape(-1, 5)
    return Sample(photo, table[:, :4], table[:, 4].astype(np.int64))


@dataclass(frozen=True)
class Dataset:
    """Photos that were never split are all in the split UNSPLIT."""

    classes: tuple[str, ...]
    splits: dict[str, list[Sample]]
    format: str = "yolo"
    problems: list[Problem] = field(default_factory=list)

    @property
    def samples(self) -> list[Sample]:
        return [sample for samples in self.splits.values() for sample in samples]

    @property
    def distinct_samples(self) -> list[Sample]:
        """A photo that is listed several times, once."""
        return list({sample.photo: sample for sample in self.samples}.values())

    @property
    def used_classes(self) -> list[str]:
        """Those that have a box. A labelling tool's list often holds others."""
        used = np.unique(np.concatenate([np.empty(0, int), *(sample.class_ids for sample in self.samples)]))
        return [self.classes[class_id] for class_id in used]

    def relabelled(self, classes: tuple[str, ...]) -> "Dataset":
        """The same boxes, numbered as a model numbers its classes. Names decide, never their order."""
        for name in self.used_classes:
            if name not in classes:
                raise InputError(f"The data's class '{name}' is not one of the model's. {choices(name, classes)}")
        numbers = np.array([classes.index(name) if name in classes else -1 for name in self.classes])
        splits = {
            split: [replace(sample, class_ids=numbers[sample.class_ids]) for sample in samples]
            for split, samples in self.splits.items()
        }
        return replace(self, classes=classes, splits=splits)


def spread_over(samples: Sequence[Sample], count: int) -> Sequence[Sample]:
    """About this many, evenly spaced."""
    return samples[:: max(1, len(samples) // count)]
