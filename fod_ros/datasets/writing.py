"""A copy of labelled photos in a new folder, in any of the formats."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2

from fod_ros.core.files import write_atomically
from fod_ros.core.types import Array
from fod_ros.datasets.coco import coco_json
from fod_ros.datasets.labelled import UNSPLIT, Dataset, Sample
from fod_ros.datasets.voc import annotation_xml
from fod_ros.datasets.yolo import index_text, label_text

FORMATS = ("yolo", "voc", "coco")


def write_dataset(dataset: Dataset, folder: Path, kind: str, report: Callable[[float], None]) -> None:
    """Photos are copied byte for byte. Namesakes get a number, since labels find their photo by its stem."""
    taken, total = set[str](), len(dataset.samples)
    for split, samples in dataset.splits.items():
        photos = folder / ("JPEGImages" if kind == "voc" else f"images/{split}")
        photos.mkdir(parents=True, exist_ok=True)
        copies = []
        for sample in samples:
            stem = sample.photo.stem
            while stem.lower() in taken or stem == "classes":
                stem += f"_{len(taken)}"
            taken.add(stem.lower())
            copy = replace(sample, photo=shutil.copyfile(sample.photo, photos / f"{stem}{sample.photo.suffix}"))
            copies.append(copy)
            if kind == "voc":
                write_atomically(folder / "Annotations" / f"{stem}.xml", annotation_xml(copy, dataset.classes))
            elif kind == "yolo":
                _write_labels(folder / "labels" / split / f"{stem}.txt", copy)
            report(len(taken) / total)
        if kind == "coco":
            text = coco_json(copies, dataset.classes)
            write_atomically(folder / "annotations" / f"instances_{split}.json", text.encode())
        elif kind == "yolo":
            # LabelImg looks for it among the labels.
            write_atomically(folder / "labels" / split / "classes.txt", "\n".join(dataset.classes).encode())
        elif kind == "voc" and split != UNSPLIT:
            text = "".join(f"{copy.photo.stem}\n" for copy in copies)
            write_atomically(folder / "ImageSets" / "Main" / f"{split}.txt", text.encode())
    if kind == "yolo":
        folders = {"train" if split == UNSPLIT else split: f"images/{split}" for split in dataset.splits}
        write_atomically(folder / "data.yaml", index_text(dataset.classes, folders).encode())


def write_scene(folder: Path, name: str, image: Array, boxes: Array, class_ids: Array) -> None:
    """A made image and its pixel boxes, under images/ and labels/. The suffix of `name` chooses the encoding."""
    photo, (height, width) = folder / "images" / name, image.shape[:2]
    write_atomically(photo, cv2.imencode(photo.suffix, image)[1].tobytes())
    sample = Sample(photo, boxes / (width, height, width, height), class_ids)
    _write_labels((folder / "labels" / name).with_suffix(".txt"), sample)


def _write_labels(path: Path, sample: Sample) -> None:
    write_atomically(path, label_text(sample.boxes, sample.class_ids).encode())
