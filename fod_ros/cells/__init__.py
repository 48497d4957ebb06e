"""The cells. Each is a folder here whose `cell.py` defines CELL, with a file of the same name in config/."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar

from fod_ros.core import resources
from fod_ros.core.config import Box, CellConfig, DetectorOnlyConfig, read_config
from fod_ros.core.errors import InputError, choices
from fod_ros.core.guard import Guard
from fod_ros.core.machine import Controller, Interlock
from fod_ros.core.settings import merged, parse_assignments, validate
from fod_ros.core.types import Array, Detections

if TYPE_CHECKING:
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.scenario import Scenario

Config = TypeVar("Config", bound=DetectorOnlyConfig)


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
        return _changed(self.config_type, read_config(resources.find(self.name, "config", ".yaml")), file, assignments)

    def has_example_mount(self, config: CellConfig) -> bool:
        mount, example = config.camera.mount, self.configure().camera.mount
        return bool(mount and example and (mount.xyz == example.xyz or mount.rpy == example.rpy))

    def bars(self, config: CellConfig, model: "ModelInfo") -> list[str]:
        """Standing reasons for a real machine never to arm."""
        bars = []
        if self.has_example_mount(config):
            bars.append("camera.mount still has the example's xyz or rpy. Measure both with fod calibrate hand-eye.")
        if model.simulated_only:
            bars.append("The model was trained only in simulation. Train it on real photos: see docs/training.md.")
        return bars

    def guarded(self, config: CellConfig, model: "ModelInfo", simulated: bool) -> tuple[Guard, Machine]:
        machine, bars = self.machine(config, model.classes), [] if simulated else self.bars(config, model)
        return Guard(config.guard, machine.controller, machine.interlock, bars), machine


def own_changes(file: str | Path | None, assignments: Sequence[str]) -> dict[str, Any]:
    """What the user's file and key=value pairs say."""
    return merged(read_config(resources.find(file, "config", ".yaml")) if file else {}, parse_assignments(assignments))


def _changed(
    kind: type[Config], values: Mapping[str, Any], file: str | Path | None, assignments: Sequence[str]
) -> Config:
    source = " or ".join([str(file)] * bool(file) + ["--set"] * bool(assignments)) or "The configuration"
    return validate(kind, merged(values, own_changes(file, assignments)), source)


def configure(
    cell: str | None, file: str | None, assignments: Sequence[str], recorded: Mapping[str, Any] | None = None
) -> DetectorOnlyConfig:
    """For a cell or, given none, the detector alone. `recorded` stands in for the shipped configuration."""
    if cell and not recorded:
        return find_cell(cell).configure(file, assignments)
    return _changed(find_cell(cell).config_type if cell else DetectorOnlyConfig, recorded or {}, file, assignments)


def cell_names() -> list[str]:
    return [module.name for module in iter_modules(__path__) if module.ispkg]


def find_cell(name: str) -> Cell:
    if name not in cell_names():
        raise InputError(f"There is no cell '{name}'. {choices(name, cell_names())}")
    cell: Cell = import_module(f"{__name__}.{name}.cell").CELL
    return cell
