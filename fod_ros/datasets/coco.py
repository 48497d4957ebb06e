"""COCO JSON: a file for each split, listing its photos, categories and boxes."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, FiniteFloat, ValidationError

from fod_ros.core.errors import InputError
from fod_ros.core.files import read_text
from fod_ros.datasets.labelled import UNSPLIT, Dataset, Label, Problem, Sample
from fod_ros.datasets.layout import PhotoFinder, grouped, sample_from_pixels, split_named_by
from fod_ros.perception.photos import find_photos, photo_size

MAX_JSON_BYTES = 2**30


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


class _Category(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    id: int
    name: str
    supercategory: str | None = None


class _Annotation(BaseModel):
    id: int | str | None = None
    image_id: int | str
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool | None = False


class _File(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = []


def read_coco(root: Path, files: Sequence[Path]) -> Dataset:
    finder, problems, numbers = PhotoFinder(find_photos(root)), list[Problem](), dict[str, int]()
    pairs: dict[Path, tuple[str, Sample]] = {}
    # A file of everything often lies beside those that it was split into.
    for file in sorted(files, key=lambda file: split_named_by(file.relative_to(root)) == UNSPLIT):
        try:
            content = _File.model_validate_json(read_text(file, MAX_JSON_BYTES))
        except ValidationError as failure:
            problems += _explained(failure, file, alone=len(files) == 1)
            continue
        split = split_named_by(file.relative_to(root))
        for sample in _samples(content, file, finder, numbers, problems):
            earlier, kept = pairs.setdefault(sample.photo, (split, sample))
            if kept is not sample and not (split == UNSPLIT != earlier):
                problems.append(
                    Problem(file, None, f"{sample.photo} is labelled twice. Is another of its name missing?")
                )
    return Dataset(tuple(numbers), grouped(pairs.values()), "coco", problems)


def _explained(failure: ValidationError, file: Path, alone: bool) -> Iterator[Problem]:
    errors = failure.errors()
    if any(error["type"] != "json_invalid" and len(error["loc"]) < 2 for error in errors):
        yield Problem(file, None, "this is not COCO JSON, with its lists images, categories and annotations", alone)
        return
    for error in errors:
        yield Problem(file, None, f"{'.'.join(map(str, error['loc'])) or 'the file'}: {error['msg']}")


def _samples(
    content: _File, file: Path, finder: PhotoFinder, numbers: dict[str, int], problems: list[Problem]
) -> Iterator[Sample]:
    # Roboflow lists the parent of the real categories as a category too.
    used, parents = (
        {each.category_id for each in content.annotations},
        {c.supercategory for c in content.categories if c.supercategory != c.name},
    )
    class_ids = {
        category.id: numbers.setdefault(category.name, len(numbers))
        for category in sorted(content.categories, key=lambda category: category.id)
        if category.id in used or category.name not in parents
    }
    images, labels = {str(image.id): image for image in content.images}, defaultdict(list)
    if len(images) < len(content.images):
        problems.append(Problem(file, None, "two images have the same id, so their boxes cannot be told apart"))
    for each in content.annotations:
        x, y, width, height = each.bbox
        if str(each.image_id) not in images or each.category_id not in class_ids:
            problems.append(Problem(file, None, f"annotation {each.id} has an unlisted image_id or category_id"))
        elif each.iscrowd:
            problems.append(Problem(file, None, f"annotation {each.id} is a crowd, and is left out", fatal=False))
        else:
            labels[str(each.image_id)].append(Label(None, class_ids[each.category_id], (x, y, x + width, y + height)))
    for key, image in images.items():
        own: list[Problem] = []
        try:
            photo = finder.find(PureWindowsPath(image.file_name).stem, image.file_name, file)
            yield sample_from_pixels(photo, file, labels[key], (image.width or 0, image.height or 0), own)
        except InputError as error:
            own.append(Problem(file, None, str(error)))
        # The file is usually one long line, so the image stands in for a line number.
        problems += [Problem(file, None, f"image {key} ({image.file_name}): {each.text}", each.fatal) for each in own]


def coco_json(samples: Sequence[Sample], classes: Sequence[str]) -> str:
    images, annotations = [], list[dict[str, Any]]()
    for image_id, sample in enumerate(samples, start=1):
        width, height = photo_size(sample.photo)
        images.append({"id": image_id, "file_name": sample.photo.name, "width": width, "height": height})
        for box, class_id in zip(sample.boxes * (width, height, width, height), sample.class_ids.tolist(), strict=True):
            bbox = [round(float(value), 2) for value in (*box[:2], *(box[2:] - box[:2]))]
            about = {"id": len(annotations) + 1, "image_id": image_id, "category_id": class_id + 1}
            annotations.append({**about, "bbox": bbox, "area": round(bbox[2] * bbox[3], 2), "iscrowd": 0})
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, start=1)]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})
