"""From the data, a recipe file and the user's changes to the recipe of a run."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.core import resources
from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import read_yaml
from fod_ros.core.settings import validate
from fod_ros.datasets.anchors import choose_anchors, object_sizes
from fod_ros.datasets.labelled import Dataset, Sample, spread_over
from fod_ros.perception.letterbox import GRID
from fod_ros.perception.photos import photo_size
from fod_ros.training.architectures import switches_of
from fod_ros.training.checkpoint import Run
from fod_ros.training.recipe import FodNetRecipe, Recipe, YoloRecipe

_DEFAULT_MINUTES = 30.0
_LARGE_OBJECT_PX = 64
_SMALLEST_OBJECT_PX = 12
_LARGEST_DEFAULT_INPUT_PX = 1280


@dataclass(frozen=True)
class RecipeFile:
    """`ablation` names each variant, baseline first, with the settings in which it differs."""

    source: str = "--set"
    settings: dict[str, Any] = field(default_factory=dict)
    ablation: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, name_or_path: str | None) -> "RecipeFile":
        if name_or_path is None:
            return cls()
        path = resources.find(name_or_path, "config/recipes", ".yaml")
        settings = read_yaml(path)
        ablation = settings.pop("ablation", {})
        if not isinstance(ablation, dict) or not all(isinstance(changes, dict) for changes in ablation.values()):
            raise InputError(
                f"{path}: 'ablation' must give each variant's name and settings, as in 'se: {{se: true}}'."
            )
        return cls(f"{path} or --set", settings, {str(name): changes for name, changes in ablation.items()})

    def variants(self, changes: Mapping[str, Any], only: Sequence[str] | None) -> dict[str, dict[str, Any]]:
        """The settings of each, in the file's order."""
        if not self.ablation or not all(re.fullmatch(r"\w[\w.+-]*", name) for name in self.ablation):
            raise InputError("The recipe needs an 'ablation' section, whose variants have names that suit folders.")
        for name in only or ():
            if name not in self.ablation:
                raise InputError(f"There is no variant '{name}'. {choices(name, self.ablation)}")
        if varied := sorted(changes.keys() & {key for each in self.ablation.values() for key in each}):
            raise InputError(f"The variants differ in {', '.join(varied)}, so --set cannot fix that for all of them.")
        chosen = (name for name in self.ablation if not only or name in only)
        return {name: {**self.settings, **changes, **self.ablation[name]} for name in chosen}


def plan_run(recipe: Recipe, dataset: Dataset, path: Path, seed: int, minutes: float | None, steps: int | None) -> Run:
    if not (minutes or steps):
        steps = math.ceil(recipe.epochs * len(dataset.splits["train"]) / recipe.batch) if recipe.epochs else None
        minutes = None if steps else _DEFAULT_MINUTES
    data = str(path.expanduser().absolute())
    return Run(classes=dataset.classes, recipe=recipe, data=data, seed=seed, minutes=minutes, steps=steps)


def plan_recipe(samples: Sequence[Sample], changes: Mapping[str, Any], source: str = "--set") -> Recipe:
    """`changes` have the last word, over the architecture's switches and the defaults that suit the data."""
    switches = switches_of(changes.get("arch", "fodnet"))
    start = _suited_to(samples, switches["arch"]) | switches
    if switches["arch"] == "fodnet":
        return validate(FodNetRecipe, {**start, **changes}, source)
    recipe = validate(YoloRecipe, {**start, **changes}, source)
    if isinstance(recipe.anchors, str):
        anchors = choose_anchors(recipe.anchors, object_sizes(samples) * recipe.input_size, recipe.input_size)
        recipe = recipe.model_copy(update={"anchors": tuple(map(tuple, anchors.tolist()))})
    fits_timm = recipe.backbone != "c3" and recipe.width == 1 and not (recipe.light_focus or recipe.c3_cd)
    return recipe.model_copy(update={"pretrained": recipe.pretrained and fits_timm})


def _suited_to(samples: Sequence[Sample], arch: str) -> dict[str, Any]:
    small, median = np.percentile(np.sqrt(object_sizes(samples).prod(axis=1)), (10, 50))
    long_side = float(np.median([max(photo_size(sample.photo)) for sample in spread_over(samples, 200)]))

    def input_near(usual: int) -> int:
        """Photos are never enlarged."""
        wanted = min(max(usual, _SMALLEST_OBJECT_PX / small), long_side, _LARGEST_DEFAULT_INPUT_PX)
        return max(64, round(float(wanted) / GRID) * GRID)

    if arch != "fodnet":
        # These networks were designed on whole photos, and CoordConv means nothing on a crop.
        whole = {"crop": 4096, "final_crop": 4096, "shift": 0.1, "mixup": 0}
        return {"input_size": input_near(416), "rate": 2e-3, "weight_decay": 0.05, "frozen_stages": 0, **whole}
    if median * input_near(512) <= _LARGE_OBJECT_PX:
        return {"input_size": input_near(512)}
    # Large objects need the whole photo in view, and come few to a photo, so the backbone overfits quickly.
    gentle = {"stride": 16, "width": 128, "backbone_rate": 0.1, "frozen_stages": 3, "focal": False}
    return {"input_size": input_near(384), "crop": 320, "final_crop": 384, **gentle}
