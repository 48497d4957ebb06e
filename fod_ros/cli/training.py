"""fod train, fod export and fod ablate."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fod_ros.cli.data import DATA_HELP, read_checked
from fod_ros.cli.output import AsJson, Assignments, one_of, progress_bar, run_folder, show, tell
from fod_ros.core.errors import InputError, require_new

if TYPE_CHECKING:
    from fod_ros.datasets.labelled import Dataset
    from fod_ros.training.checkpoint import Checkpoint
    from fod_ros.training.team import Team

_SPLITS = ("train", "val")
_RECIPE_HELP = "A YAML file of settings, or a paper's: coal, cotton, highway or powerline."

Minutes = Annotated[
    float | None, typer.Option(min=0.01, help="Time to train for. Default: the recipe's epochs, or 30.")
]
Steps = Annotated[int | None, typer.Option(min=1, help="Steps to train for, in place of a time.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads. Default: all cores.")]


def train(
    data: Annotated[Path | None, typer.Option(help=DATA_HELP)] = None,
    arch: Annotated[str | None, typer.Option(help="One from fod models. Default: the recipe's, or fodnet.")] = None,
    recipe: Annotated[str | None, typer.Option(help=_RECIPE_HELP)] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: a new one in runs/.")] = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    assignments: Assignments = None,
    resume: Annotated[Path | None, typer.Option(help="Carry on the run in this folder, with its own settings.")] = None,
    start: Annotated[str | None, typer.Option("--from", help="Fine-tune a shipped model, or an earlier run.")] = None,
    device: Device = "auto",
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Train a detector on labelled photos, and export it."""
    from fod_ros.core.settings import parse_assignments
    from fod_ros.training.architectures import switches_of

    changes = parse_assignments(assignments or ()) | ({"arch": switches_of(arch)["arch"]} if arch else {})
    if resume and (out or minutes or steps or assignments or start or recipe):
        raise InputError("A resumed run keeps its settings. Give only --data, if it has moved, --device or --threads.")
    if not (resume or data):
        raise InputError("Give --data to start a run, or --resume to carry one on.")
    out, team = resume or out or run_folder("train"), _team(device, threads)

    from fod_ros.training.checkpoint import FILE_NAME, Checkpoint
    from fod_ros.training.planning import RecipeFile, plan_recipe, plan_run
    from fod_ros.training.recipe import shape_of
    from fod_ros.training.trainer import Trainer
    from fod_ros.training.transfer import begin_from, load_start

    if data and not resume:
        if (out / FILE_NAME).exists():
            raise InputError(f"{out} already holds a run. Carry it on with --resume {out}, or name another --out.")
        require_new(out / "model.onnx")
        file, dataset = RecipeFile.read(recipe), read_checked(data, _SPLITS)
        earlier = load_start(start) if start else None
        inherited = {}
        if earlier:
            # Settings made for other objects would not suit these, so new classes inherit only the network.
            same_job = set(dataset.used_classes) <= set(earlier.run.classes)
            dataset = dataset.relabelled(earlier.run.classes) if same_job else dataset
            inherited = earlier.run.recipe.model_dump() if same_job else shape_of(earlier.run.recipe)
            if (file.settings | changes).get("arch", inherited["arch"]) != inherited["arch"]:
                raise InputError(f"{start} is a {inherited['arch']}, and its weights fit no other architecture.")
        settings = plan_recipe(dataset.splits["train"], inherited | file.settings | changes, file.source)
        run = plan_run(settings, dataset, data, seed, minutes, steps)
        stored = begin_from(earlier, run) if earlier else None
        run = stored.run if stored else run
    else:
        stored = Checkpoint.load(out / FILE_NAME)
        run, dataset = stored.run, _data_of(stored, data)
    team.gather()
    trainer = Trainer(run, dataset.splits["train"], team, stored)
    if not team.leads:
        trainer.train(out / FILE_NAME, lambda *_: None)
        return team.part()
    weights = "trained" if run.recipe.pretrained or run.earlier_steps else "random"
    tell(
        f"Training {run.recipe.arch} from {weights} weights, on {team.size} x {team.device.type}, at input "
        f"{run.recipe.input_size}. If stopped: fod train --resume {out}"
    )
    with progress_bar("Training") as progress:
        finished = trainer.train(out / FILE_NAME, lambda done, loss: progress(done, f"loss {loss:.3f}"))
    team.part()
    _export(finished, dataset, out / "model.onnx", as_json)


def export(
    runs: Annotated[list[Path], typer.Argument(help="A run's folder or checkpoint; or several fine-tunes to average.")],
    out: Annotated[Path | None, typer.Option(help="The float ONNX file. Default: model.onnx in the run.")] = None,
    data: Annotated[Path | None, typer.Option(help="Photos to calibrate and check on. Default: the run's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a checkpoint as a float ONNX file and an int8 one beside it."""
    from fod_ros.perception.model_file import twin
    from fod_ros.training.checkpoint import Checkpoint

    for path in (twin(out, "float"), twin(out, "int8")) if out else ():
        require_new(path)
    run, *others = runs
    if others and not out:
        raise InputError("Name the averaged model with --out.")
    checkpoint = Checkpoint.load(run).blended_with([Checkpoint.load(other) for other in others])
    _export(
        checkpoint, _data_of(checkpoint, data), out or (run if run.is_dir() else run.parent) / "model.onnx", as_json
    )


def ablate(
    recipe: Annotated[str, typer.Argument(help=_RECIPE_HELP)],
    data: Annotated[Path, typer.Option(help=DATA_HELP)],
    out: Annotated[Path | None, typer.Option(help="Its folder; one that holds part of it is carried on.")] = None,
    seeds: Annotated[int, typer.Option(min=2, help="Runs of each variant.")] = 3,
    only: Annotated[
        list[str] | None, typer.Option(help="Run only this variant; the first is then the baseline.")
    ] = None,
    minutes: Minutes = None,
    steps: Steps = None,
    assignments: Assignments = None,
    device: Device = "auto",
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Train each variant of a recipe on several seeds, and compare it with the first."""
    from fod_ros.core.files import write_atomically
    from fod_ros.core.settings import parse_assignments
    from fod_ros.perception.photos import read_photo
    from fod_ros.training import ablation
    from fod_ros.training.planning import RecipeFile, plan_recipe, plan_run

    file, team, out = RecipeFile.read(recipe), _team(device, threads), out or run_folder("ablate")
    if team.size > 1:
        raise InputError(
            "fod ablate runs in one process. Give others their own variants with --only, then sum up without."
        )
    variants = file.variants(parse_assignments(assignments or ()), only)
    dataset = read_checked(data, _SPLITS)
    runs = {
        name: plan_run(plan_recipe(dataset.splits["train"], changes, file.source), dataset, data, 0, minutes, steps)
        for name, changes in variants.items()
    }
    ablation.claim(out, dataset)
    tell(f"If stopped, give the same command with --out {out}")
    scores: dict[str, list[dict[str, Any]]] = {name: [] for name in runs}
    for seed in range(seeds):
        for name, run in runs.items():
            with progress_bar(f"{name}, seed {seed}") as progress:
                trial, folder = run.model_copy(update={"seed": seed}), out / name / f"seed-{seed}"
                scores[name].append(ablation.run_trial(trial, dataset, folder, team, progress))
    models = {name: out / name / "seed-0" / "model.onnx" for name in runs}
    rows = ablation.summarise(runs, scores, models, read_photo(dataset.splits["val"][0].photo))
    write_atomically(
        out / f"ablation{'-'.join(['', *runs]) if only else ''}.json", json.dumps({"variants": rows}, indent=2).encode()
    )
    show({"variants": rows, "folder": out}, as_json)


def _team(device: str, threads: int | None) -> "Team":
    one_of(device, ("auto", "cpu", "cuda"), "device")

    from fod_ros.training.team import Team
    from fod_ros.training.trainer import limit_threads

    if threads:
        limit_threads(threads)
    return Team(device)


def _data_of(checkpoint: "Checkpoint", moved_to: Path | None) -> "Dataset":
    return read_checked(moved_to or Path(checkpoint.run.data), _SPLITS).relabelled(checkpoint.run.classes)


def _export(checkpoint: "Checkpoint", dataset: "Dataset", path: Path, as_json: bool) -> None:
    from fod_ros.training import export

    exported = export.export(checkpoint, dataset, path)
    if "int8" not in exported.files:
        tell(f"int8 lost more than {export.MAX_INT8_LOSS} of AP50, so only the slower float model was written.")
    result = {"model": exported.files["float"], "int8_model": exported.files.get("int8"), "steps": checkpoint.run.step}
    ap50 = {precision: scores.ap50 for precision, scores in exported.scores.items()}
    show({**result, "ap50": ap50, "confidence": exported.confidence}, as_json)
