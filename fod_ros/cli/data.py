"""fod data check, convert, split, anchors and synth."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fod_ros.cli.output import AsJson, ReportFolder, one_of, progress_bar, require_empty, run_folder, show, tell
from fod_ros.core.errors import InputError

if TYPE_CHECKING:
    from fod_ros.datasets.labelled import Dataset

DATA_HELP = "Labelled photos: a YOLO data.yaml, Darknet's obj.data, COCO JSON, or a folder of any of those or of VOC."
_REMARKS_SHOWN = 5

Data = Annotated[Path, typer.Argument(help=DATA_HELP)]
NewFolder = Annotated[Path, typer.Option(help="A new folder for the photos and their labels.")]
Format = Annotated[str, typer.Option(help="yolo, voc or coco.")]
Seed = Annotated[int, typer.Option(min=0)]


def read_checked(path: Path, splits: Sequence[str] = ()) -> "Dataset":
    """Reads every photo once, so that a broken one is named now and not hours into a run."""
    from fod_ros.datasets.likeness import thumbnails
    from fod_ros.datasets.reading import read_dataset, refuse_on

    dataset = read_dataset(path, splits)
    with progress_bar("Checking photos") as progress:
        refuse_on(thumbnails(dataset.distinct_samples, progress)[1])
    tell_remarks(dataset)
    return dataset


def tell_remarks(dataset: "Dataset") -> None:
    for problem in dataset.problems[-_REMARKS_SHOWN:]:
        tell(f"Note: {problem}")
    if len(dataset.problems) > _REMARKS_SHOWN:
        tell(f"fod data check lists {len(dataset.problems) - _REMARKS_SHOWN} more notes.")


def check(data: Data, report: ReportFolder = None, as_json: AsJson = False) -> None:
    """Count and plot what the data holds, and list its problems. Exits with 1 on errors, or leaks between splits."""
    import numpy as np

    from fod_ros.datasets import checking
    from fod_ros.datasets.reading import open_dataset
    from fod_ros.reports.data import write_data_page

    dataset = open_dataset(data)
    with progress_bar("Checking photos") as progress:
        found = checking.check(dataset, data, progress)
    sides = np.sqrt(found.sizes.prod(axis=1))
    spread = np.percentile(sides, (0, 10, 50, 90, 100)).round(1).tolist() if len(sides) else [None] * 5
    summary = {
        "format": dataset.format,
        "images": sum(split["images"] for split in found.splits.values()),
        "boxes": sum(split["boxes"] for split in found.splits.values()),
        "splits": found.splits,
        "classes": {name: sum(counts.values()) for name, counts in found.counts.items()},
        "sizes_px": dict(zip(("least", "p10", "median", "p90", "most"), spread, strict=True)),
    }
    page = (report or run_folder("check")) / "report.html"
    write_data_page(page, data, dataset, found, summary)
    if as_json:
        show({**summary, "problems": [*map(asdict, found.problems)], "leaks": found.leaks, "report": page}, True)
    else:
        for problem in found.problems:
            print(f"{'error' if problem.fatal else 'note'}: {problem}")
        show({**summary, "problems": len(found.problems), "leaks": len(found.leaks), "report": page}, False)
    raise typer.Exit(1 if found.leaks or any(problem.fatal for problem in found.problems) else 0)


def convert(data: Data, out: NewFolder, to: Format = "yolo", as_json: AsJson = False) -> None:
    """Copy labelled photos into another format, keeping their splits."""
    _prepare(out, to)
    _write(read_checked(data), out, to, as_json)


def split(
    data: Data,
    out: NewFolder,
    val: Annotated[float, typer.Option(help="Share of the photos for val.")] = 0.2,
    test: Annotated[float, typer.Option(help="Share of the photos for test.")] = 0.0,
    to: Format = "yolo",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Copy labelled photos into new splits, keeping near-duplicates together."""
    from fod_ros.datasets.splitting import CUT_NOTE, split_samples

    if not (val > 0 and test >= 0 and val + test < 1):
        raise InputError("--val and --test are shares, such as 0.2. val must be above 0, and the two below 1 together.")
    _prepare(out, to)
    dataset = read_checked(data)
    shares = {name: share for name, share in {"train": 1 - val - test, "val": val, "test": test}.items() if share}
    with progress_bar("Comparing photos") as progress:
        splits, was_cut = split_samples(dataset.distinct_samples, shares, seed, progress)
    if was_cut:
        tell(f"Note: {CUT_NOTE}.")
    _write(replace(dataset, splits=splits), out, to, as_json)


def anchors(
    data: Data,
    input_size: Annotated[int, typer.Option(min=64, help="Long side that the network sees, px.")] = 416,
    keep_large: Annotated[bool, typer.Option(help="Keep COCO's three largest anchors.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find nine anchors for the training boxes, by k-means on IoU."""
    from fod_ros.datasets.anchors import choose_anchors, object_sizes, shape_overlaps
    from fod_ros.datasets.reading import read_training_split

    sizes = object_sizes(read_training_split(data).samples) * input_size
    chosen, coco = (
        choose_anchors(rule, sizes, input_size) for rule in ("keep_large" if keep_large else "kmeans", "coco")
    )
    fits = [float(shape_overlaps(sizes, each).max(axis=1).mean()) for each in (chosen, coco)]
    show({"anchors": chosen.tolist(), "mean_iou": fits[0], "coco_mean_iou": fits[1], "input_size": input_size}, as_json)


def synth(
    backgrounds: Annotated[Path, typer.Option(help="A folder of photos that show none of the objects.")],
    out: NewFolder,
    cutouts: Annotated[
        Path | None, typer.Option(help="A folder with a folder of transparent PNGs for each class.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Or labelled photos, to cut the training boxes from.")] = None,
    count: Annotated[int, typer.Option(min=1, help="How many scenes.")] = 500,
    region: Annotated[
        tuple[float, float, float, float], typer.Option(help="Where objects go: left, top, right, bottom, as shares.")
    ] = (0, 0, 1, 1),
    size: Annotated[
        tuple[float, float], typer.Option(help="Least and most long side of an object, as shares of the scene's.")
    ] = (0.04, 0.2),
    objects: Annotated[tuple[int, int], typer.Option(help="Least and most objects in a scene.")] = (1, 4),
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Make labelled scenes, by pasting cut-out objects inside a region of backgrounds."""
    import numpy as np

    from fod_ros.core.files import write_atomically
    from fod_ros.datasets import synthesis
    from fod_ros.datasets.reading import read_training_split
    from fod_ros.datasets.writing import write_scene
    from fod_ros.datasets.yolo import index_text
    from fod_ros.perception.photos import find_photos, read_photo

    require_empty(out)
    if data and not cutouts:
        dataset = read_training_split(data)
        classes, pieces = dataset.classes, synthesis.cutouts_in_boxes(dataset)
    elif cutouts and not data:
        classes, pieces = synthesis.cutouts_in_folders(cutouts)
    else:
        raise InputError("Give the objects with one of --cutouts and --data.")
    if not (photos := find_photos(backgrounds)):
        raise InputError(f"{backgrounds} holds no photos. Give a folder of backgrounds.")
    composer, boxes = synthesis.Composer(pieces, region, size, objects), 0
    with progress_bar("Pasting") as progress:
        for number in range(count):
            scene = composer.compose(read_photo(photos[number % len(photos)]), np.random.default_rng((seed, number)))
            write_scene(out, f"{composer.mark}synth_{seed}_{number:05}.jpg", *scene)
            boxes += len(scene[1])
            progress((number + 1) / count)
    if objects[0] and not boxes:
        raise InputError("No object of that --size fits inside that --region. Make one smaller, or the other larger.")
    write_atomically(out / "data.yaml", index_text(classes, {"train": "images"}).encode())
    show({"images": count, "boxes": boxes, "classes": classes, "folder": out}, as_json)


def _prepare(out: Path, kind: str) -> None:
    from fod_ros.datasets.writing import FORMATS

    one_of(kind, FORMATS, "format")
    require_empty(out)


def _write(dataset: "Dataset", out: Path, kind: str, as_json: bool) -> None:
    from fod_ros.datasets.writing import write_dataset

    with progress_bar("Copying") as progress:
        write_dataset(dataset, out, kind, progress)
    counts = {"images": len(dataset.samples), "boxes": sum(len(sample.boxes) for sample in dataset.samples)}
    splits = {name: len(samples) for name, samples in dataset.splits.items()}
    show({**counts, "splits": splits, "format": kind, "folder": out}, as_json)
