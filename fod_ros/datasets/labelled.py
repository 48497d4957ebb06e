"""A set of labelled photos, whatever format it came from. Pixels stay on disk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.types import Array
from fod_ros.perception.photos import read_photo


@dataclass(frozen=True)
class Sample:
    """`boxes` are corners, as shares of the photo's width and height."""

    photo: Path
    boxes: Array
    class_ids: Array

    def pixel_boxes(self, image: Array) -> Array:
        height, width = image.shape[:2]
        return self.boxes * (width, height, width, height)


@dataclass(frozen=True)
class Dataset:
    classes: tuple[str, ...]
    splits: dict[str, list[Sample]]

    def relabelled(self, classes: tuple[str, ...]) -> "Dataset":
        """The same boxes, numbered as a model numbers its classes. Names decide, never their order."""
        for name in self.classes:
            if name not in classes:
                raise InputError(f"The data's class '{name}' is not one of the model's. {choices(name, classes)}")
        numbers = np.array([classes.index(name) for name in self.classes])
        splits = {
            split: [replace(sample, class_ids=numbers[sample.class_ids]) for sample in samples]
            for split, samples in self.splits.items()
        }
        return Dataset(classes, splits)

    def check_photos(self, report: Callable[[float], None]) -> None:
        """Reads every photo once, so that a broken one is named now and not hours into a run."""
        photos = sorted({sample.photo for samples in self.splits.values() for sample in samples})
        problems = []
        for number, photo in enumerate(photos, start=1):
            try:
                read_photo(photo)
            except InputError as problem:
                problems.append(str(problem))
            report(number / len(photos))
        if problems:
            raise InputError("\n".join(problems))
