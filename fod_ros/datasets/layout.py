"""What label formats leave to convention: which photo a label means, which split it is in, and how it was shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.files import read_text
from fod_ros.datasets.labelled import UNSPLIT, Label, Problem, Sample, mended_sample
from fod_ros.perception.photos import SIDEWAYS_TURNS, size_and_turn

_SPLIT_NAMES = {
    "train": r"train|training|trainval|训练集?",
    "val": r"val|valid|validation|验证集?",
    "test": r"test|testing|测试集?",
}
_NEUTRAL_WORDS = {"", "image", "images", "img", "imgs", "labels", "annotations", "xml", "set", "data"}
_FOLDERS_COMPARED = 3
_SAME_SHAPE = 0.02


@cache
def _split_in(name: str, among_any_words: bool) -> str | None:
    words = set(re.split(r"[\W\d_]+", name.lower())) - _NEUTRAL_WORDS
    named = (split for split, pattern in _SPLIT_NAMES.items() for word in words if re.fullmatch(pattern, word))
    return next(named, None) if among_any_words or len(words) == 1 else None


def split_named_by(path: Path) -> str:
    """From the innermost part that names one: instances_val2017.json or val_images do, and belt_test_3 does not."""
    found = (_split_in(part, part.lower().endswith((".json", ".txt"))) for part in reversed(path.parts))
    return next(filter(None, found), UNSPLIT)


def grouped(pairs: Iterable[tuple[str, Sample]]) -> dict[str, list[Sample]]:
    """Where some photos have a split, the rest are for training."""
    splits = defaultdict(list)
    for split, sample in pairs:
        splits[split].append(sample)
    if len(splits) > 1 and UNSPLIT in splits:
        splits["train"] += splits.pop(UNSPLIT)
    return dict(splits)


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    numbered = enumerate(read_text(path).splitlines(), start=1)
    return ((number, line.strip()) for number, line in numbered if line.strip())


def relocated(written: str, folders: Sequence[Path]) -> Path | None:
    """Finds a path that was written on another machine, or from another folder, by its longest tail that exists."""
    parts = PureWindowsPath(written).parts
    tails = (Path(written), *(Path(*parts[start:]) for start in range(len(parts))))
    # Without its name, val/images would become the folder of every image.
    split = split_named_by(Path(*parts[-3:]))
    places = (folder / tail for tail in tails if split in (UNSPLIT, split_named_by(tail)) for folder in folders)
    return next((place for place in places if place.exists()), None)


class PhotoFinder:
    """Finds a label file's photo by name, wherever in the data it lies."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[tuple[str, str], list[Path]] = defaultdict(list)
        for photo in photos:
            self._by_stem[photo.stem.lower()].append(photo)
            for folder in set(photo.parent.parts[-_FOLDERS_COMPARED:]):
                self._by_folder[photo.stem.lower(), folder].append(photo)

    def knows(self, stem: str) -> bool:
        return stem.lower() in self._by_stem

    def find(self, stem: str, written: str, label_file: Path) -> Path:
        """Namesakes are told apart by the folders they share with the label file, then by the path `written` in it."""
        *folders, name = PureWindowsPath(written).parts or ("",)
        split = split_named_by(label_file)

        def likeness(photo: Path) -> tuple[int, ...]:
            shared = len(set(photo.parent.parts) & {*label_file.parent.parts, *folders})
            return shared, photo.parent == label_file.parent, split_named_by(photo.parent) == split, photo.name == name

        # Each clip's folder may have a frame_1.jpg, so only those under the rarest shared folder are compared.
        near = (self._by_folder.get((stem.lower(), each)) for each in (*label_file.parent.parts, *folders))
        found = min(filter(None, near), key=len, default=self._by_stem.get(stem.lower(), []))
        if not found:
            raise InputError(f"there is no photo named {stem}. Put it back, or delete its labels")
        best, *others = sorted(found, key=likeness, reverse=True) if len(found) > 1 else found
        if others and likeness(others[0]) == likeness(best):
            raise InputError(f"its photo could be {best} or {others[0]}. Rename one of them")
        return best


def sample_from_pixels(
    photo: Path, file: Path, labels: Sequence[Label], shown_size: tuple[float, float], problems: list[Problem]
) -> Sample:
    """For labels in pixels of the photo as their tool showed it, at `shown_size`. A size of 0 means the photo's own."""
    size, turn = size_and_turn(photo)
    shown = shown_size if min(shown_size) > 0 else size
    corners = np.array([label.corners for label in labels]).reshape(-1, 2, 2) / shown

    def has_shape(width: float, height: float) -> bool:
        return abs(width * shown[1] / (height * shown[0]) - 1) < _SAME_SHAPE

    stated = f"it is for a photo of {shown[0]:g}x{shown[1]:g}, but {photo.name} is {size[0]}x{size[1]}"
    if has_shape(*size):
        if shown != size:
            problems.append(Problem(file, None, f"{stated}. Its boxes are scaled to match", fatal=False))
    elif turn in SIDEWAYS_TURNS and has_shape(*size[::-1]):
        # The tool ignored the EXIF tag, so the boxes lie on the stored pixels.
        mirrored = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}[turn]
        corners = np.where(mirrored, 1 - corners[..., ::-1], corners[..., ::-1])
    else:
        problems.append(Problem(file, None, f"{stated}. Label it again, or restore the photo that was labelled"))
    rows = np.sort(corners, axis=1).reshape(-1, 4).tolist()
    shares = [replace(label, corners=tuple(row)) for label, row in zip(labels, rows, strict=True)]
    return mended_sample(photo, file, shares, problems)
