"""The cells. Each is a folder here whose `cell.py` defines CELL, with a file of the same name in config/."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from fod_ros.core import resources
from fod_ros.core.config import Box, CellConfig, read_config
from fod_ros.core.errors import InputError, choices
from fod_ros.core.guard import Guard
from fod_ros.core.machine import Controller, Interlock
from fod_ros.core.settings import merged, parse_assignments, validate
from fod_ros.core.types import Array, Detections

if TYPE_CHECKING:
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.scenario import Scenario


@dataclass(frozen=True)
class Machine:
    """A cell's logic and limits for one configuration, and the robot they are for."""

    controller: Controller
    interlock: Interlock
    description: str
    joint_names: list[str]
    workspace: Box
    keep_out: Sequence[Box]


@dataclass(frozen=True)
class Cell:
    name: str
    config_type: type[CellConfig]
    machine: Callable[[Any, Sequence[str]], Machine]
    scenario: Callable[[Any, int], "Scenario"]
    renders: Callable[[Any, int], Iterator[tuple[Array, Detections]]]

    def configure(self, file: str | Path | None = None, assignments: Sequence[str] = ()) -> CellConfig:
        """The shipped configuration, changed by a file (or another shipped one, by name) and then by key=value."""
        values = read_config(resources.find(self.name, "config", ".yaml"))
        path = resources.find(file, "config", ".yaml") if file else None
        if path:
            values = merged(values, read_config(path))
        source = " or ".join([str(path)] * bool(path) + ["--set"] * bool(assignments)) or self.name
        return validate(self.config_type, merged(values, parse_assignments(assignments)), source)

    def guarded(self, config: CellConfig, model: "ModelInfo", simulated: bool) -> tuple[Guard, Machine]:
        bars = []
        mount, example = config.camera.mount, self.configure().camera.mount
        if not simulated and mount and example and (mount.xyz == example.xyz or mount.rpy == example.rpy):
            bars.append("camera.mount still has the example's xyz or rpy. Measure the camera's pose, and set both.")
        if not simulated and model.simulated_only:
            bars.append("The model was trained only in simulation. Train it on real photos: see docs/training.md.")
        machine = self.machine(config, model.classes)
        return Guard(config.guard, machine.controller, machine.interlock, bars), machine


def cell_names() -> list[str]:
    return [module.name for module in iter_modules(__path__) if module.ispkg]


def find_cell(name: str) -> Cell:
    if name not in cell_names():
        raise InputError(f"There is no cell '{name}'. {choices(name, cell_names())}")
    cell: Cell = import_module(f"{__name__}.{name}.cell").CELL
    return cell
