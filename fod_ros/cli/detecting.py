"""fod detect and fod models."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from fod_ros.cli.output import AsJson, progress_bar, require_empty, run_folder, show, tell
from fod_ros.core.errors import InputError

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
    with (out / "detections.jsonl").open("w") as lines, closing(album), progress_bar("Detecting") as progress:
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


def models(as_json: AsJson = False) -> None:
    """List the architectures that fod train can build, and the shipped models."""
    from fod_ros.core import resources
    from fod_ros.perception.model_file import read_model
    from fod_ros.training.architectures import ARCHITECTURES

    facts = {"architecture", "classes", "input_size", "confidence", "simulated_only"}
    shipped = {name: read_model(path).info for name, path in resources.shipped("models", ".onnx").items()}
    result = {
        "architectures": [{"name": name, "parameters": each.parameters} for name, each in ARCHITECTURES.items()],
        "models": [{"name": name, **info.model_dump(include=facts)} for name, info in shipped.items()],
    }
    show(result, as_json)
