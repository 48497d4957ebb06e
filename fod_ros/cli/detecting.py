"""fod detect, fod eval and fod models."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from fod_ros.cli.output import AsJson, progress_bar, require_empty, run_folder, show, tell
from fod_ros.core.errors import InputError, choices

Model = Annotated[str, typer.Option(help="A shipped model's name, or an ONNX file.")]
Confidence = Annotated[float | None, typer.Option(help="Least score of a box. Default: the model's own.")]
Device = Annotated[str, typer.Option(help="cpu, cuda or tensorrt.")]
Threads = Annotated[int, typer.Option(help="CPU threads for the network.")]


def detect(
    source: Annotated[Path, typer.Argument(help="A photo, a folder of photos or a video.")],
    model: Model = "cotton",
    out: Annotated[Path | None, typer.Option(help="A new folder for the results. Default: one in runs/.")] = None,
    draw: Annotated[bool, typer.Option(help="Also write the images with their boxes drawn.")] = True,
    confidence: Confidence = None,
    device: Device = "cpu",
    threads: Threads = 1,
    as_json: AsJson = False,
) -> None:
    """Find objects, and write their boxes to detections.jsonl."""
    from fod_ros.perception.detector import Detector
    from fod_ros.perception.drawing import Album
    from fod_ros.perception.footage import Footage

    footage, detector = Footage(source), Detector(model, confidence, threads, device)
    out = out or run_folder("detect")
    require_empty(out)
    out.mkdir(parents=True, exist_ok=True)
    results: list[dict[str, Any]] = []
    frames = detections = 0
    album = Album(out, detector.classes, footage.rate)
    with (out / "detections.jsonl").open("w") as lines, album, progress_bar("Detecting") as progress:
        for shot in footage:
            found = detector.detect(shot.image)
            entry = {
                "image": shot.name,
                "boxes": found.boxes.astype(float).round(1).tolist(),
                "scores": found.scores.astype(float).round(4).tolist(),
                "classes": [detector.classes[class_id] for class_id in found.class_ids],
            }
            lines.write(json.dumps(entry) + "\n")
            frames, detections = frames + 1, detections + len(found)
            if as_json:
                results.append(entry)
            if draw:
                album.add(shot, found)
            progress(shot.done)
    if not frames:
        raise InputError("\n".join(footage.problems))
    for problem in footage.problems:
        tell(f"fod: {problem}")
    summary = {"frames": frames, "detections": detections, "backend": detector.backend, "folder": out}
    show({**summary, "problems": footage.problems, "results": results} if as_json else summary, as_json)
    raise typer.Exit(2 if footage.problems else 0)


def evaluate(
    data: Annotated[Path, typer.Option(help="A YOLO data.yaml, or its folder.")],
    model: Model = "cotton",
    split: Annotated[str, typer.Option(help="Which photos of the data.")] = "val",
    confidence: Confidence = None,
    min_ap50: Annotated[float, typer.Option(help="Exit with 1 below this AP50.")] = 0.0,
    precision: Annotated[str | None, typer.Option(help="int8 or float. Default: int8 on a CPU.")] = None,
    device: Device = "cpu",
    threads: Threads = 1,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled photos: COCO AP, precision and recall."""
    from fod_ros.datasets import metrics
    from fod_ros.datasets.yolo import read_dataset
    from fod_ros.perception.detector import Detector

    if precision not in (None, "int8", "float"):
        raise InputError(f"Unknown precision '{precision}'. {choices(precision, ('int8', 'float'))}")
    detector = Detector(model, confidence, threads, device, precision)  # type: ignore[arg-type]
    samples = read_dataset(data, [split]).relabelled(detector.classes).splits[split]
    threshold, detector.confidence = detector.confidence, min(detector.confidence, metrics.FLOOR_CONFIDENCE)
    with progress_bar("Scoring") as progress:
        scores = metrics.evaluate(detector.detect, samples, progress)
    right_share, found_share = scores.precision_and_recall(threshold)
    result = {
        "model": detector.path,
        "backend": detector.backend,
        "images": scores.photos,
        "boxes": scores.boxes,
        "metrics": {"ap50": scores.ap50, "ap": scores.ap, "precision": right_share, "recall": found_share},
        "confidence": threshold,
    }
    show(result, as_json)
    raise typer.Exit(1 if scores.ap50 < min_ap50 else 0)


def models(as_json: AsJson = False) -> None:
    """List the shipped models."""
    from fod_ros.core import resources
    from fod_ros.perception.model_file import read_info

    facts = {"architecture", "classes", "input_size", "confidence", "simulated_only"}
    shipped = resources.shipped("models", ".onnx")
    show(
        {"models": [{"name": name, **read_info(path).model_dump(include=facts)} for name, path in shipped.items()]},
        as_json,
    )
