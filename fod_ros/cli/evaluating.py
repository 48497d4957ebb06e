"""fod eval."""

from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.data import DATA_HELP, tell_remarks
from fod_ros.cli.detecting import Confidence, Device, Threads
from fod_ros.cli.output import AsJson, ReportFolder, one_of, progress_bar, run_folder, show, show_side_by_side, tell


def evaluate(
    data: Annotated[Path, typer.Option(help=DATA_HELP)],
    model: Annotated[
        list[str] | None, typer.Option(help="A shipped model's name, or an ONNX file. Repeat it to compare models.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Which photos. Default: val, or all of unsplit data.")] = None,
    confidence: Confidence = None,
    min_ap50: Annotated[float, typer.Option(help="Exit with 1 if a model is below this AP50.")] = 0.0,
    precision: Annotated[str | None, typer.Option(help="int8 or float. Default: int8 on a CPU.")] = None,
    report: ReportFolder = None,
    device: Device = "cpu",
    threads: Threads = 1,
    as_json: AsJson = False,
) -> None:
    """Score models on labelled photos, and write a report of their errors."""
    from fod_ros.datasets import metrics
    from fod_ros.datasets.reading import read_for_scoring
    from fod_ros.perception.detector import Detector
    from fod_ros.reports.evaluation import Evaluated, write_evaluation_page

    if precision:
        one_of(precision, ("int8", "float"), "precision")
    detectors = {
        name: Detector(name, confidence, threads, device, precision)  # type: ignore[arg-type]
        for name in model or ["cotton"]
    }
    dataset = read_for_scoring(data, split)
    tell_remarks(dataset)
    (split,) = dataset.splits
    if split not in ("val", "test"):
        tell(f"Scoring the split '{split}'. Any photo in it that a model was trained on flatters that model.")
    samples = {name: dataset.relabelled(detector.classes).samples for name, detector in detectors.items()}
    evaluated, results = [], []
    for name, detector in detectors.items():
        threshold, detector.confidence = detector.confidence, min(detector.confidence, metrics.FLOOR_CONFIDENCE)
        with progress_bar(f"Scoring {name}") as progress:
            scores = metrics.evaluate(detector.detect, samples[name], progress)
        evaluated.append(Evaluated(name, detector.classes, threshold, scores))
        about = {"model": detector.path, "backend": detector.backend, "confidence": threshold}
        results.append({**about, **evaluated[-1].figures()})
    page = (report or run_folder("eval")) / "report.html"
    write_evaluation_page(page, f"{data} ({split})", [sample.photo for sample in dataset.samples], evaluated)
    shared = {"split": split, "images": len(dataset.samples), "boxes": scores.boxes, "report": page}
    if as_json:
        show({**results[0], **shared, "models": results}, True)
    else:
        show_side_by_side(dict(zip(detectors, results, strict=True)))
        show(shared, False)
    raise typer.Exit(1 if any(each.scores.ap50 < min_ap50 for each in evaluated) else 0)
