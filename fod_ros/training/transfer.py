"""Beginning a run with the weights of an earlier run or of a shipped model, for the same or other classes."""

from pathlib import Path

import torch

from fod_ros.core import resources
from fod_ros.core.errors import InputError
from fod_ros.training.checkpoint import FILE_NAME, Checkpoint, Run, build_network
from fod_ros.training.recipe import shape_of


def load_start(source: str) -> Checkpoint:
    """Takes a run's folder or checkpoint, or a shipped model's name."""
    path = Path(source).expanduser()
    if path.suffix == ".onnx":
        raise InputError(f"{path} can be run but not trained. Give the folder of the run that made it.")
    if not resources.is_name(source):
        return Checkpoint.load(path)
    is_run = (path / FILE_NAME).exists()
    return Checkpoint.load(path if is_run else resources.find(source, "models", ".safetensors"))


def begin_from(earlier: Checkpoint, run: Run) -> Checkpoint:
    """A new run's first checkpoint. Classes that the earlier one knew keep their weights, by name."""
    before = earlier.run
    if differing := [key for key, value in shape_of(run.recipe).items() if shape_of(before.recipe)[key] != value]:
        raise InputError(f"--from keeps the network's shape. Leave these as they were: {', '.join(differing)}.")
    torch.manual_seed(run.seed)
    network = build_network(run.recipe, len(run.classes))
    weights, fresh, first = earlier.group("average"), network.state_dict(), network.classless_outputs
    for name in (name for name in fresh if name.startswith("predict.")):
        old = weights[name].unflatten(0, (-1, first + len(before.classes)))  # type: ignore[no-untyped-call]
        new = fresh[name].unflatten(0, (-1, first + len(run.classes)))
        new[:, :first] = old[:, :first]
        for number, label in enumerate(run.classes):
            if label in before.classes:
                new[:, first + number] = old[:, first + before.classes.index(label)]
        weights[name] = fresh[name]
    tensors = {f"{group}/{name}": value for group in ("network", "average") for name, value in weights.items()}
    return Checkpoint(run.model_copy(update={"earlier_steps": before.earlier_steps + before.step}), tensors)
