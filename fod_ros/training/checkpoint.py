"""A training run on disk: tensors and JSON in one safetensors file, so that loading runs no code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fod_ros.core.errors import InputError
from fod_ros.core.files import write_atomically
from fod_ros.training.fodnet import FodNet, Spec
from fod_ros.training.recipe import Recipe

FORMAT_VERSION = 1
FILE_NAME = "checkpoint.safetensors"


class Run(BaseModel):
    """What was asked for, and how far it has come. A run ends at `minutes` or `steps`, whichever is set."""

    format_version: int = FORMAT_VERSION
    spec: Spec
    recipe: Recipe
    data: str
    seed: int
    minutes: float | None
    steps: int | None
    earlier_steps: int = 0
    step: int = 0
    seconds: float = 0.0

    @property
    def progress(self) -> float:
        shares = (self.seconds / 60 / self.minutes if self.minutes else 0, self.step / self.steps if self.steps else 0)
        return min(1.0, max(shares))


@dataclass(frozen=True)
class Checkpoint:
    """`tensors` are named 'group/name'."""

    run: Run
    tensors: dict[str, Tensor]

    def group(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}/"
        return {key.removeprefix(prefix): value for key, value in self.tensors.items() if key.startswith(prefix)}

    def network(self) -> FodNet:
        """The averaged weights, ready to run."""
        network = FodNet(self.run.spec)
        network.load_state_dict(self.group("average"))
        return network.eval()

    def as_start_of(self, run: Run) -> "Checkpoint":
        """A new run's first checkpoint, with this one's averaged weights and a fresh optimiser."""
        if run.spec.model_copy(update={"input_size": self.run.spec.input_size}) != self.run.spec:
            raise InputError("--from keeps a network's stride and width. Leave them out of --set.")
        weights = self.group("average")
        tensors = {f"{group}/{name}": value for group in ("network", "average") for name, value in weights.items()}
        return Checkpoint(run.model_copy(update={"earlier_steps": self.run.earlier_steps + self.run.step}), tensors)

    def blended_with(self, others: Sequence["Checkpoint"]) -> "Checkpoint":
        """The mean of the weights. Fine-tunes of one run lie close enough for that to beat each of them."""
        origin = (self.run.spec, self.run.earlier_steps)
        if others and (not origin[1] or any((each.run.spec, each.run.earlier_steps) != origin for each in others)):
            raise InputError("Only runs begun --from the same run, at the same input size, can be averaged.")
        tensors = dict(self.tensors)
        for name, own in self.group("average").items():
            if own.is_floating_point():
                key = f"average/{name}"
                tensors[key] = torch.stack([own, *(each.tensors[key] for each in others)]).mean(dim=0)
        return Checkpoint(self.run, tensors)

    def save(self, path: Path) -> None:
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in self.tensors.items()}
        write_atomically(path, save(tensors, {"run": self.run.model_dump_json()}))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Takes the file, or its run's folder."""
        path = path / FILE_NAME if path.is_dir() else path
        try:
            with safe_open(path, "pt") as stored:
                run = Run.model_validate_json((stored.metadata() or {}).get("run", ""))
                names = stored.keys()
                tensors = {name: stored.get_tensor(name) for name in names}
        except (OSError, SafetensorError, ValidationError):
            raise InputError(
                f"{path} is not a checkpoint that this fod_ros can read. Give the checkpoint.safetensors of a run."
            ) from None
        if run.format_version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer fod_ros. Upgrade to open it.")
        return cls(run, tensors)
