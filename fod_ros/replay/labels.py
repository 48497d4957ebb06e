"""Frames out to a labelling tool, and their corrected labels back. A file's name says which frame it is."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from fod_ros.core.errors import InputError
from fod_ros.core.files import write_atomically
from fod_ros.core.types import Array, Detections
from fod_ros.datasets.labelled import RENDERED_MARK, UNSPLIT, Dataset, Sample
from fod_ros.datasets.writing import write_dataset
from fod_ros.perception.photos import as_jpeg

# Tools add to a name, as Roboflow's _jpg.rf.1a2b does.
_NAME = re.compile(r"frame_(\d+)_(\d+)")


class FrameExport:
    def __init__(self, folder: Path, kind: str, every: int, classes: tuple[str, ...], simulated: bool) -> None:
        self._folder, self._kind, self._every, self._classes = folder, kind, every, classes
        self._mark = RENDERED_MARK if simulated else ""
        folder.mkdir(parents=True, exist_ok=True)
        self._scratch, self._samples = TemporaryDirectory(dir=folder, prefix="."), list[Sample]()

    def add(self, number: int, image: Array, found: Detections) -> None:
        if number % self._every == 0:
            photo = Path(self._scratch.name, f"{self._mark}frame_{number:06}_{found.stamp}.jpg")
            write_atomically(photo, as_jpeg(image, 95))
            self._samples.append(Sample(photo, found.boxes / (image.shape[1::-1] * 2), found.class_ids))

    def close(self) -> None:
        with self._scratch:
            write_dataset(Dataset(self._classes, {UNSPLIT: self._samples}), self._folder, self._kind, lambda _: None)


def read_labels(path: Path, classes: Sequence[str]) -> dict[tuple[int, int], Sample]:
    """By the frame's number and its stamp."""
    # Its libraries take as long to load as a hundred frames take to replay.
    from fod_ros.datasets.reading import open_dataset, refuse_on

    dataset = open_dataset(path)
    refuse_on(dataset.problems)
    labels = {}
    for sample in dataset.relabelled(tuple(classes)).samples if dataset.classes else ():
        if not (name := _NAME.search(sample.photo.name)):
            raise InputError(f"{sample.photo} is not named frame_NUMBER_STAMP. Label frames from fod replay --export.")
        labels[int(name[1]), int(name[2])] = sample
    if not any(len(sample.boxes) for sample in labels.values()):
        raise InputError(f"No frame of {path} has a box.")
    return labels
