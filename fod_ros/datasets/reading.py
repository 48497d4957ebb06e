"""Labelled photos in any format, recognised from the path."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import read_yaml
from fod_ros.datasets import yolo
from fod_ros.datasets.coco import read_coco
from fod_ros.datasets.labelled import UNSPLIT, Dataset, Problem
from fod_ros.datasets.splitting import CUT_NOTE, split_samples
from fod_ros.datasets.voc import read_voc
from fod_ros.perception.photos import PHOTO_SUFFIXES, find_files

HELD_BACK = 0.15
_PROBLEMS_SHOWN = 20
_NAME_FILES = ("classes.txt", "obj.names", "classes.names")
_EXPECTED = (
    "Give a YOLO data.yaml, Darknet's obj.data or a COCO .json file; or a folder of photos with VOC .xml files, "
    "or with YOLO .txt files and a classes.txt."
)


def open_dataset(path: Path, wanted: Sequence[str] = ()) -> Dataset:
    """Whatever can be read, with the rest listed in its `problems`. It may leave out splits that are not `wanted`."""
    dataset = _open(path.expanduser().absolute(), wanted)
    for name in (str(sample.photo) for sample in dataset.samples):
        if name != (shown := name.encode(errors="replace").decode()):
            raise InputError(f"The name {shown} is not UTF-8. Unpack it again, as with unzip -O GBK, or run convmv.")
    return dataset


def _open(path: Path, wanted: Sequence[str]) -> Dataset:
    if not path.exists():
        raise InputError(f"There is no {path}. {_EXPECTED}")
    if path.is_dir():
        indexes = [path / "data.yaml"] if (path / "data.yaml").is_file() else _at_top(path, ".data")
        return _open(indexes[0], wanted) if len(indexes) == 1 else _open_folder(path, wanted)
    if path.suffix.lower() in (".yaml", ".yml"):
        return yolo.read_indexed(path, wanted)
    if path.suffix.lower() == ".data":
        return yolo.read_darknet(path)
    if path.suffix.lower() == ".json":
        return read_coco(_with_photos(path.parent), [path])
    names = [*_at_top(path.parent, ".names"), *path.parent.glob("classes.txt")]
    if path.suffix.lower() == ".txt" and names:
        return yolo.read_unindexed(path, names[0])
    raise InputError(f"{path} is not a set of labels, or has no classes.txt or .names file beside it. {_EXPECTED}")


def _at_top(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(path for suffix in suffixes for path in folder.glob(f"[!.]*{suffix}") if path.is_file())


def _with_photos(folder: Path) -> Path:
    """A folder of labels alone, such as Annotations, has its photos in a sibling."""
    return folder if any(path.suffix.lower() in PHOTO_SUFFIXES for path in folder.rglob("*")) else folder.parent


def _open_folder(folder: Path, wanted: Sequence[str]) -> Dataset:
    files = find_files(folder, {".xml", ".json", ".txt", ".names", *PHOTO_SUFFIXES})
    xml, json = ([file for file in files if file.suffix.lower() == suffix] for suffix in (".xml", ".json"))
    names = [file for file in files if file.name in _NAME_FILES]
    indexes = _at_top(folder, ".yaml", ".yml")
    stems = {file.stem for file in files if file.suffix.lower() in PHOTO_SUFFIXES}
    if xml and names and any(file.suffix == ".txt" and file.stem in stems for file in files):
        raise InputError(
            f"{folder} has both VOC .xml and YOLO .txt labels. "
            "Move one kind away, or give a data.yaml for the YOLO ones."
        )
    if xml:
        return read_voc(_with_photos(folder), xml)
    if len(indexes) == 1 and not json and (not names or "names" in read_yaml(indexes[0])):
        return yolo.read_indexed(indexes[0], wanted)
    if names:
        return yolo.read_unindexed(folder, min(names, key=lambda file: len(file.parts)))
    if json:
        # COCO's own folder also has captions and keypoints.
        return read_coco(_with_photos(folder), [file for file in json if file.name.startswith("instances")] or json)
    raise InputError(f"{folder} holds no labels that can be recognised. {_EXPECTED}")


def refuse_on(problems: Sequence[Problem]) -> None:
    if fatal := [str(problem) for problem in problems if problem.fatal]:
        listed = "\n".join(fatal[:_PROBLEMS_SHOWN])
        raise InputError(f"The data has {len(fatal)} problems; fod data check lists them all. Correct them:\n{listed}")


def read_dataset(path: Path, splits: Sequence[str] = ()) -> Dataset:
    """The named splits or, given none, all. Asked for train and val, data with no val has one held back."""
    dataset = _sound(path, splits)
    found = dict(dataset.splits)
    whole = UNSPLIT if UNSPLIT in found else "train"
    if {"train", "val"} <= set(splits) and "val" not in found and whole in found:
        parts, was_cut = split_samples(found.pop(whole), {"train": 1 - HELD_BACK, "val": HELD_BACK}, seed=0)
        found |= parts
        dataset.problems.extend([Problem(path, None, CUT_NOTE, fatal=False)] * was_cut)
        note = f"it has no val split, so {len(found['val'])} of its photos are held back as one"
        dataset.problems.append(Problem(path, None, note, fatal=False))
    return _only(replace(dataset, splits=found), splits, path) if splits else dataset


def read_training_split(path: Path) -> Dataset:
    """train, or all of data that was never split."""
    dataset = _sound(path, ["train"])
    return _only(dataset, [UNSPLIT if UNSPLIT in dataset.splits else "train"], path)


def read_for_scoring(path: Path, split: str | None) -> Dataset:
    """One split: by default val, or all of data that was never split."""
    dataset = _sound(path, [split or "val"])
    if split == "val" and split not in dataset.splits:
        return _only(read_dataset(path, ("train", "val")), [split], path)
    return _only(dataset, [split or (next(iter(dataset.splits)) if len(dataset.splits) == 1 else "val")], path)


def _sound(path: Path, wanted: Sequence[str]) -> Dataset:
    dataset = open_dataset(path, wanted)
    refuse_on(dataset.problems)
    if not any(len(sample.boxes) for sample in dataset.samples):
        photos = [sample.photo for sample in dataset.samples[:1] if dataset.format in ("yolo", "darknet")]
        hints = [f"Labels belong in {yolo.label_folder(photo.parent) / photo.stem}.txt." for photo in photos]
        raise InputError("\n".join((f"No photo of {path} has a box.", *hints, *map(str, dataset.problems[:3]))))
    return dataset


def _only(dataset: Dataset, splits: Sequence[str], path: Path) -> Dataset:
    for split in splits:
        if split not in dataset.splits:
            raise InputError(f"{path} has no '{split}' photos. {choices(split, dataset.splits)}")
        if not any(len(sample.boxes) for sample in dataset.splits[split]):
            raise InputError(f"No '{split}' photo of {path} has a box. Label some, or split the data again.")
    return replace(dataset, splits={split: dataset.splits[split] for split in splits})
