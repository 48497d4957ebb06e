"""Pascal VOC: an XML file for each photo, as LabelImg writes it."""

import math
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from lxml import etree
from lxml.builder import E

from fod_ros.core.errors import InputError
from fod_ros.core.files import MAX_TEXT_BYTES
from fod_ros.datasets.labelled import UNSPLIT, Dataset, Label, Problem, Sample, mended_sample
from fod_ros.datasets.layout import PhotoFinder, grouped, lines_of, sample_from_pixels, split_named_by
from fod_ros.perception.photos import find_photos, photo_size

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)


def read_voc(root: Path, files: Sequence[Path]) -> Dataset:
    photos, problems = find_photos(root), list[Problem]()
    finder, numbers, samples = PhotoFinder(photos), dict[str, int](), dict[Path, Sample]()
    for file in files:
        try:
            if (sample := _read_file(file, finder, numbers, problems)) is None:
                continue
            if samples.setdefault(sample.photo, sample) is not sample:
                problems.append(Problem(file, None, f"another file also labels {sample.photo}. Delete one of them"))
        except etree.XMLSyntaxError as error:
            problems.append(Problem(file, error.lineno, f"this is not well-formed XML in UTF-8 ({error.msg})"))
        except InputError as error:
            problems.append(Problem(file, None, str(error)))
    # Other folders hold such things as masks.
    folders = {photo.parent for photo in samples}
    for folder in sorted({photo.parent for photo in photos} - folders if samples else ()):
        problems.append(Problem(folder, None, "no photo here has an .xml file, so all are left out", fatal=False))
    every = [samples.get(photo) or mended_sample(photo, photo, [], []) for photo in photos if photo.parent in folders]
    pairs = _by_image_sets(root, every, problems) or [
        (split_named_by(s.photo.parent.relative_to(root)), s) for s in every
    ]
    found = Dataset(tuple(numbers), grouped(pairs), "voc", problems)
    return found.relabelled(tuple(sorted(numbers))) if numbers else found


def _read_file(file: Path, finder: PhotoFinder, numbers: dict[str, int], problems: list[Problem]) -> Sample | None:
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB")
    annotation = etree.fromstring(file.read_bytes().lstrip(), _PARSER)
    if annotation.tag != "annotation":
        problems.append(Problem(file, None, "it holds no VOC <annotation>, and is passed over", fatal=False))
        return None
    # The name inside goes stale when files are renamed, so the file's own comes first.
    written = (annotation.findtext("filename") or file.name).strip()
    stale = finder.knows(file.stem) or not finder.knows(PureWindowsPath(written).stem)
    photo = finder.find(file.stem if stale else PureWindowsPath(written).stem, written, file)
    labels = []
    for element in annotation.iterfind("object"):
        name = (element.findtext("name") or "").strip()
        corners = tuple(_number(element, f"bndbox/{key}") for key in _CORNERS)
        if name and all(map(math.isfinite, corners)):
            labels.append(Label(element.sourceline, numbers.setdefault(name, len(numbers)), corners))
        else:
            needs = f"an <object> needs a <name>, and a <bndbox> with a number in each of {', '.join(_CORNERS)}"
            problems.append(Problem(file, element.sourceline, needs))
    width, height = np.nan_to_num([_number(annotation, "size/width"), _number(annotation, "size/height")]).tolist()
    return sample_from_pixels(photo, file, labels, (width, height), problems)


def _number(element: Any, path: str) -> float:
    try:
        return float(element.findtext(path) or "")
    except ValueError:
        return math.nan


def _by_image_sets(root: Path, samples: Sequence[Sample], problems: list[Problem]) -> list[tuple[str, Sample]]:
    files = (path for path in sorted(root.rglob("ImageSets/**/*.txt")) if path.parent.name in ("Main", "ImageSets"))
    # By whole names, since dog_val.txt lists one class. trainval comes last, and gives only what is left.
    lists = {path: split_named_by(Path(path.stem)) for path in files}
    finder, by_photo = PhotoFinder(sample.photo for sample in samples), {sample.photo: sample for sample in samples}
    splits, listed = list[tuple[str, Sample]](), set[Path]()
    for file in sorted((file for file in lists if lists[file] != UNSPLIT), key=lambda file: file.stem == "trainval"):
        for number, line in lines_of(file):
            name = PureWindowsPath(line)
            try:
                photo = finder.find(name.name if finder.knows(name.name) else name.stem, line, file)
            except InputError as error:
                problems.append(Problem(file, number, str(error)[:400]))
                continue
            if file.stem != "trainval" or photo not in listed:
                splits.append((lists[file], by_photo[photo]))
                listed.add(photo)
    if splits and (left_out := len(samples) - len({sample.photo for _, sample in splits})):
        problems.append(Problem(root / "ImageSets", None, f"{left_out} photos are in no list, and are left out", False))
    return splits


def annotation_xml(sample: Sample, classes: Sequence[str]) -> bytes:
    width, height = photo_size(sample.photo)
    # LabelImg and most converters take only whole pixels. A box keeps at least one.
    pixels = (sample.boxes * (width, height, width, height)).round().astype(int)
    pixels[:, :2] = np.minimum(pixels[:, :2], (width - 1, height - 1))
    pixels[:, 2:] = np.maximum(pixels[:, 2:], pixels[:, :2] + 1)
    objects = (
        E.object(
            E.name(classes[class_id]),
            E.difficult("0"),
            E.bndbox(*(E(key, str(value)) for key, value in zip(_CORNERS, box, strict=True))),
        )
        for box, class_id in zip(pixels, sample.class_ids, strict=True)
    )
    size = E.size(E.width(str(width)), E.height(str(height)), E.depth("3"))
    return bytes(
        etree.tostring(E.annotation(E.filename(sample.photo.name), size, *objects), encoding="utf-8", pretty_print=True)
    )
