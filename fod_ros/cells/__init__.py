"""The cells. Each is a folder here whose `cell.py` defines CELL, with a file of the same name in config/."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar

from fod_ros.core import resources
from fod_ros.core.config import Box, CellConfig, DetectorOnlyConfig, read_config
from fod_ros.core.errors import InputError, choices
from fod_ros.core.events import EVENTS, Effect
from fod_ros.core.guard import Guard
from fod_ros.core.machine import Controller, Interlock
from fod_ros.core.settings import merged, parse_assignments, validate
from fod_ros.core.types import Array, Detections
from fod_ros.sim.faults import Fault, Parts, Timeline

if TYPE_CHECKING:
    from fod_ros.perception.localiser import Localiser
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.rig import Rig
    from fod_ros.sim.scenario import Scenario
    from fod_ros.wire.channels import Wiring

Config = TypeVar("Config", bound=DetectorOnlyConfig)


@dataclass(frozen=True)
class Machine:
    """A cell's logic and limits for one configuration, and the robot they are for.

    `needs` names the sources without which the guard stops it, each with its timeout in seconds.
    """

    controller: Controller
    interlock: Interlock
    needs: Mapping[str, float]
    description: str
    joint_names: Sequence[str] = ()
    workspace: Box | None = None
    keep_out: Sequence[Box] = ()


class Cell(ABC):
    """Each method imports its own parts, since a detector node needs none of them.

    `metrics` are the keys of its scenario's score, and `parts` what a scenario file may make fail.
    """

    name: str
    config_type: type[CellConfig]
    events: Mapping[str, tuple[Effect, str]]
    metrics: Sequence[str]
    parts: Parts

    @abstractmethod
    def machine(self, config: Any, classes: Sequence[str]) -> Machine: ...

    @abstractmethod
    def localiser(self, config: Any, classes: Sequence[str]) -> "Localiser": ...

    @abstractmethod
    def wiring(self, config: Any, joint_names: Sequence[str]) -> "Wiring": ...

    @abstractmethod
    def scenario(self, config: Any, seed: int) -> "Scenario": ...

    @abstractmethod
    def renders(self, config: Any, count: int) -> Iterator[tuple[Array, Detections]]:
        """Labelled pictures to train on."""

    def scenario_in(self, world: str, config: Any, seed: int) -> "Scenario":
        """For a cell whose scene must be built otherwise where there is physics."""
        return self.scenario(config, seed)

    def rig(
        self, config: CellConfig, seed: int, world: str, faults: Sequence[Fault] = (), window: bool = False
    ) -> "Rig":
        from fod_ros.sim.rig import Rig
        from fod_ros.sim.world import open_world

        scenario = self.scenario_in(world, config, seed)
        opened = open_world(world, scenario.scene, scenario.config.perception == "camera", window)
        return Rig(scenario, opened, seed, config.camera.ranging == "depth", Timeline(faults, self.parts, seed))

    def shipped(self, world: str = "mujoco") -> dict[str, Any]:
        """The shipped configuration. Gazebo's has a lighter scene."""
        values = read_config(resources.find(self.name, "config", ".yaml"))
        lighter = resources.share() / "config" / world / f"{self.name}.yaml"
        return merged(values, read_config(lighter)) if lighter.is_file() else values

    def configure(
        self, file: str | Path | None = None, assignments: Sequence[str] = (), world: str = "mujoco"
    ) -> CellConfig:
        """The shipped configuration, changed by a file (or another shipped one, by name) and then by key=value."""
        return _changed(self.config_type, self.shipped(world), file, assignments)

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
        return Guard(machine.needs, machine.controller, machine.interlock, bars), machine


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
    EVENTS.update(cell.events)
    return cell
