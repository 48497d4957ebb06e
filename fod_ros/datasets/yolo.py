"""YOLO labels: a text file for each photo, indexed by a data.yaml, by Darknet's lists, or only by a classes.txt."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fod_ros.core.errors import InputError
from fod_ros.core.files import read_yaml
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import SPLITS, UNSPLIT, Dataset, Label, Problem, Sample, mended_sample
from fod_ros.datasets.layout import grouped, lines_of, relocated, split_named_by
from fod_ros.perception.photos import PHOTO_SUFFIXES, find_photos

# Tools let a box hang over the edge; values beyond this are pixels rather than shares.
_LARGEST_SHARE = 1.5
_PHOTO_FOLDERS = ("images", "JPEGImages")


def read_indexed(index: Path, wanted: Sequence[str]) -> Dataset:
    """Reads only the `wanted` splits, if the data.yaml has them all."""
    content, problems = read_yaml(index), list[Problem]()
    classes = _class_names(content.get("names"), f"{index} needs 'names': a list of distinct class names")
    root = (index.parent / str(content.get("path") or "")).absolute()
    if not root.is_dir():
        # It was written on another machine.
        root = index.parent.absolute()
    content = {"val": content.get("valid")} | content
    given = [split for split in SPLITS if content.get(split)]
    if not given:
        raise InputError(f"{index} names no photos. Give their folders under the keys train and val.")
    photos = {}
    for split in wanted if wanted and set(wanted) <= set(given) else given:
        entries = content[split] if isinstance(content[split], list) else [content[split]]
        try:
            photos[split] = [photo for entry in entries for photo in _photos(root, str(entry), index, problems)]
        except InputError as absent:
            # Roboflow names all three splits, whichever it exports.
            if split in wanted or split == given[0]:
                raise
            problems.append(Problem(index, None, str(absent), fatal=False))
    return _labelled(classes, photos, "yolo", problems)


def read_darknet(index: Path) -> Dataset:
    """Takes an obj.data, whose paths are from wherever Darknet was run."""
    entries = {key.strip(): value.strip() for key, _, value in (line.partition("=") for _, line in lines_of(index))}
    folders, problems = [index.parent.absolute(), index.parent.absolute().parent], list[Problem]()
    files = {key: relocated(entries[key], folders) for key in ("names", "train", "valid", "test") if entries.get(key)}
    names, train = files.pop("names", None), files.get("train")
    if not names or not train:
        raise InputError(f"{index} needs lines 'train = ...' and 'names = ...' that point to files which exist.")
    problems += [Problem(index, None, f"there is no {entries[key]}", fatal=False) for key in files if not files[key]]
    # Yolo_mark's template validates on the training list.
    lists = {key.removesuffix("id"): file for key, file in files.items() if file and (file != train or key == "train")}
    photos = {split if len(lists) > 1 else UNSPLIT: _listed(file, folders, problems) for split, file in lists.items()}
    return _labelled(_names_in(names), photos, "darknet", problems)


def read_unindexed(source: Path, names: Path) -> Dataset:
    """Takes a folder, as LabelImg's YOLO mode leaves it, or one list of photos."""
    problems: list[Problem] = []
    if source.is_file():
        return _labelled(_names_in(names), {UNSPLIT: _listed(source, [], problems)}, "darknet", problems)
    # LabelImg keeps a list in each folder that it saves into, and numbers the classes by that one.
    by_list: dict[Path, list[Path]] = {}
    for folder, photos in groupby(sorted(find_photos(source), key=lambda photo: photo.parts[:-1]), lambda p: p.parent):
        own = label_folder(folder) / "classes.txt"
        by_list.setdefault(own if own.exists() else names, []).extend(photos)
    parts = [_labelled(_names_in(file), {UNSPLIT: photos}, "yolo", problems) for file, photos in by_list.items()]
    classes = tuple(dict.fromkeys(name for part in parts for name in part.classes))
    samples = (sample for part in parts for sample in part.relabelled(classes).samples)
    pairs = ((split_named_by(sample.photo.parent.relative_to(source)), sample) for sample in samples)
    return Dataset(classes, grouped(pairs), "yolo", problems)


def _names_in(file: Path) -> tuple[str, ...]:
    return _class_names([name for _, name in lines_of(file)], f"{file} needs distinct class names, one on each line")


def _class_names(names: Any, complaint: str) -> tuple[str, ...]:
    if isinstance(names, dict):
        numbered = {str(number): name for number, name in names.items()}
        names = [numbered.get(str(number)) for number in range(len(numbered))]
    if not isinstance(names, list) or not names or None in names or len(set(map(str, names))) < len(names):
        raise InputError(f"{complaint}, numbered from 0.")
    return tuple(map(str, names))


def _photos(root: Path, entry: str, index: Path, problems: list[Problem]) -> list[Path]:
    place = root / entry.replace("\\", "/")
    if not place.exists():
        # Roboflow writes ../train/images, though the folders lie beside data.yaml.
        place = relocated(entry, [root]) or place
    photos = _listed(place, [root], problems) if place.is_file() else find_photos(place)
    if not photos and not problems:
        raise InputError(f"{index} points to {place}, where there are no photos. Correct the path.")
    return photos


def _listed(file: Path, folders: Sequence[Path], problems: list[Problem]) -> list[Path]:
    photos = []
    for number, line in lines_of(file):
        if photo := relocated(line, [file.parent, *folders]):
            photos.append(photo)
        else:
            problems.append(Problem(file, number, f"there is no photo {line[:200]}"))
    return photos


def _labelled(
    classes: tuple[str, ...], photos: Mapping[str, list[Path]], kind: str, problems: list[Problem]
) -> Dataset:
    labels_for = cache(label_folder)
    samples = {
        photo: _sample(photo, _label_file(photo, labels_for(photo.parent)), len(classes), problems)
        for photo in dict.fromkeys(photo for each in photos.values() for photo in each)
    }
    for folder in dict.fromkeys(photo.parent for photo in samples):
        problems += _misfits(labels_for(folder), folder, classes)
    return Dataset(
        classes, {split: [samples[photo] for photo in each] for split, each in photos.items()}, kind, problems
    )


def _label_file(photo: Path, labels: Path) -> Path:
    usual, beside = labels / f"{photo.stem}.txt", photo.with_suffix(".txt")
    return beside if not usual.exists() and beside.exists() else usual


def label_folder(photos: Path) -> Path:
    """labels/ in place of the last images/; the photos' own folder where there is no such place."""
    for folder in (photos, *photos.parents):
        if folder.name in _PHOTO_FOLDERS and folder.with_name("labels").is_dir():
            return folder.with_name("labels") / photos.relative_to(folder)
    # LabelImg may save into a folder of any name, which then has its classes.txt and no photos.
    lists = [] if any(photos.glob("*.txt")) else photos.parent.glob("*/classes.txt")
    apart = [file.parent for file in lists if not find_photos(file.parent)]
    return apart[0] if len(apart) == 1 else photos


def _misfits(labels: Path, photos: Path, classes: tuple[str, ...]) -> Iterator[Problem]:
    """Labels that would otherwise be passed over, or read as the wrong class, without a word."""
    names = {path.name: path.stem for path in photos.glob("*") if path.suffix.lower() in PHOTO_SUFFIXES}
    wanted = {key.lower(): f"{stem}.txt" for name, stem in names.items() for key in (name, stem)}
    expected = {f"{stem}.txt" for stem in names.values()}
    for path in sorted(labels.glob("[!.]*.[tT][xX][tT]")):
        if path.name == "classes.txt":
            listed = [name for _, name in lines_of(path)]
            if any(name in classes and classes.index(name) != number for number, name in enumerate(listed)):
                yield Problem(path, None, f"it numbers the classes as {listed}, but the data's names are {[*classes]}")
        elif path.name not in expected:
            if name := wanted.get(path.stem.lower()):
                yield Problem(path, None, f"rename it to {name}, or its photo counts as a background")
            elif split_named_by(Path(path.name)) == UNSPLIT:
                yield Problem(path, None, "it has no photo, and is passed over", fatal=False)


def _sample(photo: Path, file: Path, class_count: int, problems: list[Problem]) -> Sample:
    labels = []
    try:
        for number, line in lines_of(file) if file.exists() else ():
            try:
                labels.append(_parse(number, line, class_count))
            except ValueError as problem:
                problems.append(Problem(file, number, str(problem)))
    except InputError as unreadable:
        problems.append(Problem(file, None, str(unreadable)))
    return mended_sample(photo, file, labels, problems)


def _parse(number: int, line: str, class_count: int) -> Label:
    try:
        class_id, *values = map(float, line.split())
    except ValueError:
        class_id, values = 0, []
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"expected five numbers, 'class x y width height', but found {line[:60]!r}")
    if class_id not in range(class_count):
        raise ValueError(f"class {class_id:g} is not among the {class_count} names, which count from 0")
    if not all(abs(value) <= _LARGEST_SHARE for value in values) or (len(values) == 4 and min(values[2:]) < 0):
        raise ValueError("the position and size must be shares of the photo, from 0 to 1")
    if len(values) > 4:
        # An outline, which Ultralytics also takes as its bounding box.
        xs, ys = values[::2], values[1::2]
        return Label(number, int(class_id), (min(xs), min(ys), max(xs), max(ys)))
    x, y, width, height = values
    return Label(number, int(class_id), (x - width / 2, y - height / 2, x + width / 2, y + height / 2))


def label_text(shares: Array, class_ids: Array) -> str:
    rows = np.hstack(((shares[:, :2] + shares[:, 2:]) / 2, shares[:, 2:] - shares[:, :2]))
    return "".join(
        f"{class_id} {' '.join(f'{value:.6f}' for value in row)}\n"
        for class_id, row in zip(class_ids, rows, strict=True)
    )


def index_text(classes: Sequence[str], folders: Mapping[str, str]) -> str:
    return yaml.safe_dump({**folders, "names": list(classes)}, allow_unicode=True, sort_keys=False)
