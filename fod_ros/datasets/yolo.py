"""The YOLO layout: a data.yaml, photos under images/, and a text file for each under labels/."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import read_text, read_yaml
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Dataset, Sample
from fod_ros.perception.photos import PHOTO_SUFFIXES, find_photos

# Simulator renders are named so; a model that saw objects in nothing else may not drive a real machine.
RENDERED_MARK = "fod_render_"
_PROBLEMS_SHOWN = 20
# Tools let a box hang over the edge; values beyond this are pixels rather than shares.
_LARGEST_SHARE = 1.5


def read_dataset(path: Path, splits: Sequence[str]) -> Dataset:
    """Reads the named splits, given data.yaml or its folder."""
    index = path / "data.yaml" if path.is_dir() else path
    if not index.is_file():
        raise InputError(f"There is no {index}. Give a YOLO data.yaml (keys train, val and names), or its folder.")
    content = read_yaml(index)
    classes = _class_names(content.get("names"), index)
    root = (index.parent / str(content.get("path") or "")).absolute()
    problems: list[str] = []
    found = {}
    for split in splits:
        if not content.get(split):
            given = [key for key in ("train", "val", "test") if content.get(key)]
            raise InputError(f"{index} names no '{split}' photos. {choices(split, given)}")
        entries = content[split] if isinstance(content[split], list) else [content[split]]
        photos = [photo for entry in entries for photo in _photos(root, str(entry), index)]
        found[split] = [_sample(photo, len(classes), problems) for photo in photos]
        for folder, beside in {label_file(photo).parent: photo.parent for photo in photos}.items():
            problems += _misfits(folder, beside, classes)
        if not problems and not any(len(sample.boxes) for sample in found[split]):
            raise InputError(f"No '{split}' photo of {index} has a box. Labels belong in {label_file(photos[0])}.")
    if problems:
        listed = "\n".join(problems[:_PROBLEMS_SHOWN])
        raise InputError(f"The labels have {len(problems)} problems. Correct them:\n{listed}")
    return Dataset(classes, found)


def _class_names(names: Any, index: Path) -> tuple[str, ...]:
    if isinstance(names, dict):
        numbered = {str(number): name for number, name in names.items()}
        names = [numbered.get(str(number)) for number in range(len(numbered))]
    if not isinstance(names, list) or not names or None in names or len(set(map(str, names))) < len(names):
        raise InputError(f"{index} needs 'names': a list of distinct class names, or a mapping numbered from 0.")
    return tuple(map(str, names))


def _photos(root: Path, entry: str, index: Path) -> list[Path]:
    place = root / entry.replace("\\", "/")
    if not place.exists() and entry.startswith("../"):
        # Roboflow writes its paths so, though the folders lie beside data.yaml.
        place = root / entry.removeprefix("../")
    if place.is_file():
        lines = (line.strip().replace("\\", "/") for line in read_text(place).splitlines())
        photos = [place.parent / line for line in lines if line]
    else:
        photos = find_photos(place)
    if not photos:
        raise InputError(f"{index} points to {place}, where there are no photos. Correct the path.")
    return photos


def label_file(photo: Path) -> Path:
    """Under labels/ in place of the last images/; beside the photo where there is no such folder."""
    for folder in photo.parents:
        if folder.name == "images" and folder.with_name("labels").is_dir():
            return (folder.with_name("labels") / photo.relative_to(folder)).with_suffix(".txt")
    return photo.with_suffix(".txt")


def _misfits(labels: Path, photos: Path, classes: tuple[str, ...]) -> Iterator[str]:
    """Labels that would otherwise be passed over, or read as the wrong class, without a word."""
    names = {path.name: path.stem for path in photos.glob("*") if path.suffix.lower() in PHOTO_SUFFIXES}
    wanted = {key.lower(): f"{stem}.txt" for name, stem in names.items() for key in (name, stem)}
    expected = set(wanted.values())
    for path in sorted(labels.glob("*.[tT][xX][tT]")):
        if path.name == "classes.txt":
            listed = tuple(line.strip() for line in read_text(path).strip().splitlines())
            if any(name in classes and classes.index(name) != number for number, name in enumerate(listed)):
                yield f"{path}: it numbers the classes as {list(listed)}, but 'names' has {list(classes)}"
        elif path.name not in expected and (name := wanted.get(path.stem.lower())):
            yield f"{path}: rename it to {name}, or its photo counts as a background"


def _sample(photo: Path, class_count: int, problems: list[str]) -> Sample:
    labels = label_file(photo)
    rows = []
    for number, line in enumerate(read_text(labels).splitlines() if labels.exists() else [], start=1):
        try:
            if line.strip():
                rows.append(_parse(line, class_count))
        except ValueError as problem:
            problems.append(f"{labels}, line {number}: {problem}")
    table = np.unique(np.array(rows, np.float32).reshape(-1, 5), axis=0)
    centres, halves = table[:, 1:3], table[:, 3:] / 2
    boxes = np.hstack((centres - halves, centres + halves)).clip(0, 1)
    has_area = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    return Sample(photo, boxes[has_area], table[has_area, 0].astype(np.int64))


def _parse(line: str, class_count: int) -> list[float]:
    try:
        class_id, x, y, width, height = map(float, line.split())
    except ValueError:
        raise ValueError(f"expected five numbers, 'class x y width height', but found {line[:60]!r}") from None
    if class_id not in range(class_count):
        raise ValueError(f"class {class_id:g} is not among the {class_count} names, which count from 0")
    if not all(abs(value) <= _LARGEST_SHARE for value in (x, y, width, height)) or min(width, height) < 0:
        raise ValueError("the position and size must be shares of the photo, from 0 to 1")
    return [class_id, x, y, width, height]


def label_text(boxes: Array, class_ids: Array, image: Array) -> str:
    """Pixel boxes as the lines of a label file."""
    shares = boxes / np.tile(image.shape[1::-1], 2)
    rows = np.hstack(((shares[:, :2] + shares[:, 2:]) / 2, shares[:, 2:] - shares[:, :2]))
    return "".join(
        f"{class_id} {' '.join(f'{value:.6f}' for value in row)}\n"
        for class_id, row in zip(class_ids, rows, strict=True)
    )
