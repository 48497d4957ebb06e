"""fod train and fod export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fod_ros.cli.output import AsJson, Assignments, progress_bar, run_folder, show, tell
from fod_ros.core.errors import InputError, choices

if TYPE_CHECKING:
    from fod_ros.datasets.labelled import Dataset
    from fod_ros.training.checkpoint import Checkpoint

_ARCHITECTURES = ("fodnet",)
_DEVICES = ("auto", "cpu", "cuda")
_DEFAULT_MINUTES = 30.0


def train(
    data: Annotated[Path | None, typer.Option(help="A YOLO data.yaml, or its folder.")] = None,
    arch: Annotated[str, typer.Option(help="The architecture.")] = "fodnet",
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: a new one in runs/.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Time to train for. Default: 30.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Steps to train for, in place of a time.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    assignments: Assignments = None,
    resume: Annotated[Path | None, typer.Option(help="Carry on the run in this folder, with its own settings.")] = None,
    start: Annotated[
        Path | None, typer.Option("--from", help="Begin with an earlier run's weights and settings.")
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads. Default: all cores.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a detector on labelled photos, and export it."""
    for given, valid in ((arch, _ARCHITECTURES), (device, _DEVICES)):
        if given not in valid:
            raise InputError(f"There is no '{given}'. {choices(given, valid)}")
    if resume and (out or minutes or steps or assignments or start):
        raise InputError("A resumed run keeps its settings. Leave out --out, --minutes, --steps, --set and --from.")
    out = resume or out or run_folder("train")

    from fod_ros.core.settings import changed
    from fod_ros.datasets.yolo import read_dataset
    from fod_ros.training.checkpoint import FILE_NAME, Checkpoint, Run
    from fod_ros.training.fodnet import Spec
    from fod_ros.training.recipe import recipe_for
    from fod_ros.training.trainer import Trainer, limit_threads

    if not resume and (out / FILE_NAME).exists():
        raise InputError(f"{out} already holds a run. Carry it on with --resume {out}, or name another --out.")
    if threads:
        limit_threads(threads)
    stored = Checkpoint.load(out / FILE_NAME) if resume else None
    if stored:
        run, dataset = stored.run, _data_of(stored, data)
    elif data:
        earlier = Checkpoint.load(start) if start else None
        dataset = _data_of(earlier, data) if earlier else read_dataset(data, ("train", "val"))
        recipe = changed(earlier.run.recipe if earlier else recipe_for(dataset.splits["train"]), assignments or ())
        spec = Spec(classes=dataset.classes, input_size=recipe.input_size, stride=recipe.stride, width=recipe.width)
        minutes = minutes or (None if steps else _DEFAULT_MINUTES)
        run = Run(spec=spec, recipe=recipe, data=str(data.absolute()), seed=seed, minutes=minutes, steps=steps)
        if earlier:
            stored = earlier.as_start_of(run)
            run = stored.run
    else:
        raise InputError("Give --data to start a run, or --resume to carry one on.")
    with progress_bar("Checking photos") as progress:
        dataset.check_photos(progress)
    trainer = Trainer(run, dataset.splits["train"], device, stored)
    trainer.checkpoint().save(out / FILE_NAME)
    tell(
        f"Training on {trainer.device} at input {run.spec.input_size}, stride {run.spec.stride}. "
        f"If stopped: fod train --resume {out}"
    )
    with progress_bar("Training") as progress:
        finished = trainer.train(out / FILE_NAME, lambda done, loss: progress(done, f"loss {loss:.3f}"))
    _export(finished, dataset, out / "model.onnx", as_json)


def export(
    runs: Annotated[list[Path], typer.Argument(help="A run's folder or checkpoint; or several fine-tunes to average.")],
    out: Annotated[Path | None, typer.Option(help="The float ONNX file. Default: model.onnx in the run.")] = None,
    data: Annotated[Path | None, typer.Option(help="Photos to calibrate and check on. Default: the run's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a checkpoint as a float ONNX file and an int8 one beside it."""
    from fod_ros.training.checkpoint import Checkpoint

    if out and out.exists():
        raise InputError(f"{out} exists, and a model is never overwritten. Name another file, or delete that one.")
    run, *others = runs
    if others and not out:
        raise InputError("Name the averaged model with --out.")
    checkpoint = Checkpoint.load(run).blended_with([Checkpoint.load(other) for other in others])
    _export(
        checkpoint, _data_of(checkpoint, data), out or (run if run.is_dir() else run.parent) / "model.onnx", as_json
    )


def _data_of(checkpoint: "Checkpoint", moved_to: Path | None) -> "Dataset":
    from fod_ros.datasets.yolo import read_dataset

    return read_dataset(moved_to or Path(checkpoint.run.data), ("train", "val")).relabelled(checkpoint.run.spec.classes)


def _export(checkpoint: "Checkpoint", dataset: "Dataset", path: Path, as_json: bool) -> None:
    from fod_ros.training import export

    exported = export.export(checkpoint, dataset, path)
    if "int8" not in exported.files:
        tell(f"int8 lost more than {export.MAX_INT8_LOSS} of AP50, so only the slower float model was written.")
    result = {"model": exported.files["float"], "int8_model": exported.files.get("int8"), "steps": checkpoint.run.step}
    show({**result, "ap50": exported.ap50, "confidence": exported.confidence}, as_json)
