"""Variants of a recipe, each trained on several seeds, and whether their differences exceed the seeds' spread."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any

from scipy import stats

from fod_ros.core.errors import InputError
from fod_ros.core.files import write_atomically
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Dataset
from fod_ros.datasets.metrics import FLOOR_CONFIDENCE, evaluate
from fod_ros.perception.detector import Detector
from fod_ros.training.checkpoint import FILE_NAME, Checkpoint, Run, count_parameters
from fod_ros.training.export import export
from fod_ros.training.team import Team
from fod_ros.training.trainer import Trainer

_TIMED_FRAMES = 30


def claim(folder: Path, dataset: Dataset) -> None:
    """Trials from before and after a change to the labels must not be compared."""
    digest, mark = hashlib.sha256(), folder / "data.sha256"
    for sample in dataset.samples:
        digest.update(sample.photo.name.encode() + sample.boxes.tobytes() + sample.class_ids.tobytes())
    if mark.exists() and mark.read_text() != digest.hexdigest():
        raise InputError(f"{folder} holds trials on other photos or labels. Name another --out.")
    write_atomically(mark, digest.hexdigest().encode())


def run_trial(run: Run, dataset: Dataset, folder: Path, team: Team, report: Callable[..., None]) -> dict[str, float]:
    """Trains in `folder`, or carries on from what it holds, and scores the exported float model on `val`."""
    file, model = folder / FILE_NAME, folder / "model.onnx"
    stored = Checkpoint.load(file) if file.exists() else None
    if stored and stored.run.model_copy(update={"step": 0, "seconds": 0.0}) != run:
        raise InputError(f"{folder} holds a run with other settings. Name another --out.")
    if not stored or not model.exists():
        trainer = Trainer(stored.run if stored else run, dataset.splits["train"], team, stored)
        export(trainer.train(file, lambda done, _: report(done)), dataset, model, quantise=False)
    scores = evaluate(Detector(model, FLOOR_CONFIDENCE).detect, dataset.splits["val"])
    return {"ap50": scores.ap50, "ap": scores.ap}


def difference(values: Sequence[float], baseline: Sequence[float]) -> dict[str, Any]:
    """It is within the spread unless Welch's t-test sets it apart at 95 %."""
    spreads = [max(stdev(each), 1e-9) for each in (values, baseline)]
    test = stats.ttest_ind_from_stats(
        mean(values), spreads[0], len(values), mean(baseline), spreads[1], len(baseline), equal_var=False
    )
    return {"gain": mean(values) - mean(baseline), "within_spread": bool(test.pvalue >= 0.05)}


def summarise(
    runs: Mapping[str, Run], scores: Mapping[str, Sequence[dict[str, float]]], models: Mapping[str, Path], frame: Array
) -> list[dict[str, Any]]:
    """A row for each variant. The first is the baseline of the rest."""
    rows, latencies, baseline = [], _latencies_ms(models, frame), next(iter(scores.values()))
    for name, trials in scores.items():
        row: dict[str, Any] = {
            "name": name,
            "parameters": count_parameters(runs[name].recipe, len(runs[name].classes)),
            "file_mb": models[name].stat().st_size / 1e6,
            "latency_ms": latencies[name],
        }
        for metric in ("ap50", "ap"):
            values = [trial[metric] for trial in trials]
            row[metric] = {"mean": mean(values), "std": stdev(values), "seeds": [round(value, 4) for value in values]}
            if trials is not baseline:
                row[metric] |= difference(values, [trial[metric] for trial in baseline])
        rows.append(row)
    return rows


def _latencies_ms(models: Mapping[str, Path], frame: Array) -> dict[str, float]:
    """The models take turns, so that a change in the machine's load falls on all of them."""
    detectors, seconds = (
        {name: Detector(path) for name, path in models.items()},
        {name: list[float]() for name in models},
    )
    for _ in range(_TIMED_FRAMES):
        for name, detector in detectors.items():
            started = time.perf_counter()
            detector.detect(frame)
            seconds[name].append(time.perf_counter() - started)
    return {name: 1000 * median(each) for name, each in seconds.items()}
