"""A training run on disk: tensors and JSON in one safetensors file, so that loading runs no code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError, model_validator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fod_ros.core.errors import InputError
from fod_ros.core.files import write_atomically
from fod_ros.training.fodnet import FodNet
from fod_ros.training.network import Network
from fod_ros.training.recipe import FodNetRecipe, Recipe, shape_of
from fod_ros.training.yolo import Yolo

FORMAT_VERSION = 2
FILE_NAME = "checkpoint.safetensors"


def build_network(recipe: Recipe, classes: int, pretrained: bool = False) -> Network:
    try:
        if isinstance(recipe, FodNetRecipe):
            return FodNet(recipe, classes, pretrained)
        return Yolo(recipe, classes, pretrained)
    except OSError as error:
        raise InputError(
            f"Cannot fetch {recipe.arch}'s pretrained backbone from huggingface.co ({type(error).__name__}). "
            "Train once on a connected machine and copy ~/.cache/huggingface, or use --set pretrained=false."
        ) from None


def count_parameters(recipe: Recipe, classes: int) -> int:
    return sum(parameter.numel() for parameter in build_network(recipe, classes).parameters())


class _NewerFormat(Exception):
    pass


class Run(BaseModel):
    """What was asked for, and how far it has come. A run ends at `minutes` or `steps`, whichever is set."""

    format_version: int = FORMAT_VERSION
    classes: tuple[str, ...]
    recipe: Recipe
    data: str
    seed: int
    minutes: float | None = None
    steps: int | None = None
    earlier_steps: int = 0
    step: int = 0
    seconds: float = 0.0

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        """Version 1 knew only fodnet, and kept the classes in a `spec` that repeated part of the recipe."""
        version = stored.get("format_version", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise _NewerFormat
        return {**stored, **stored["spec"], "format_version": FORMAT_VERSION} if version == 1 else stored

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

    def network(self) -> Network:
        """The averaged weights, ready to run."""
        network = build_network(self.run.recipe, len(self.run.classes))
        network.load_state_dict(self.group("average"))
        return network.eval()

    def blended_with(self, others: Sequence["Checkpoint"]) -> "Checkpoint":
        """The mean of the weights. Fine-tunes of one run lie close enough for that to beat each of them."""
        if others and (not self.run.earlier_steps or any(each._origin() != self._origin() for each in others)):
            raise InputError("Only runs begun --from the same run, at the same input size, can be averaged.")
        tensors = dict(self.tensors)
        for name, own in self.group("average").items():
            if own.is_floating_point():
                key = f"average/{name}"
                tensors[key] = torch.stack([own, *(each.tensors[key] for each in others)]).mean(dim=0)
        return Checkpoint(self.run, tensors)

    def _origin(self) -> tuple[object, ...]:
        run = self.run
        return (
            run.classes,
            run.earlier_steps,
            shape_of(run.recipe),
            run.recipe.model_dump(include={"input_size", "anchors"}),
        )

    def save(self, path: Path) -> None:
        tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in self.tensors.items()}
        write_atomically(path, save(tensors, {"run": self.run.model_dump_json()}), durable=True)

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
        except _NewerFormat:
            raise InputError(f"{path} was written by a newer fod_ros. Upgrade to open it.") from None
        return cls(run, tensors)
