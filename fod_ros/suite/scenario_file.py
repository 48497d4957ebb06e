"""A scenario file, checked in full before anything starts, and the runs that it asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from fod_ros.cells import Cell, cell_names, find_cell, own_changes
from fod_ros.core.config import CellConfig, with_paths_from
from fod_ros.core.errors import InputError, choices
from fod_ros.core.events import SHARED_EVENTS, Effect
from fod_ros.core.files import read_yaml
from fod_ros.core.resources import is_name
from fod_ros.core.settings import Settings, merged, nested, parse_assignments, validate
from fod_ros.sim.faults import Fault
from fod_ros.sim.lockstep import SHARED_METRICS
from fod_ros.sim.world import WORLDS

FORMAT_VERSION = 1
MOST_SEEDS = 10_000
_SUFFIXES = (".yaml", ".yml")
_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Limit(Settings):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _says_which_way(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"say which way, as in {{min: {given}}} or {{max: {given}}}.")
        return given

    @model_validator(mode="after")
    def _can_fail_and_pass(self) -> "Limit":
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max.")
        return self


class ScenarioFile(Settings):
    format_version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="Of this kind of file.")
    cell: str = Field(description="The cell's name.")
    about: str = Field("", description="What the scenario shows. It is printed in the report.")
    config: str | None = Field(None, description="A configuration file, or a shipped one's name.")
    model: str | None = Field(None, description="A model in place of the configuration's.")
    set: dict[str, Any] = Field(
        {}, description="Changes to the configuration and the scene, nested or with dotted keys."
    )
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, strict=True)], ...], _one_or_more] = Field(
        (0,), min_length=1, max_length=MOST_SEEDS, description="A run for each."
    )
    worlds: Annotated[tuple[str, ...], _one_or_more] = Field(
        WORLDS, min_length=1, description="In any other world it is skipped."
    )
    duration: float | None = Field(None, ge=0.1, description="Simulated seconds. Unset: until the job is done.")
    faults: Annotated[tuple[Fault, ...], _one_or_more] = Field((), description="What goes wrong, and when.")
    ends_in: Annotated[tuple[str, ...], _one_or_more] = Field(
        (), description="The guard must stop the cell with one of these faults. Unset: any fault is a miss."
    )
    limits: dict[str, Limit] = Field({}, description="{min: x, max: y} for any metric.")

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in given.items() if value not in ({}, None) or key not in cls.model_fields}


@dataclass(frozen=True)
class Overrides:
    """What the command line says, which has the last word."""

    world: str = "mujoco"
    seed: int | None = None
    duration: float | None = None
    config: str | None = None
    assignments: Sequence[str] = ()

    def words(self, seed: int) -> list[str]:
        pairs = [("--world", self.world), ("--seed", seed), ("--duration", self.duration), ("--config", self.config)]
        pairs += [("--set", assignment) for assignment in self.assignments]
        return [str(word) for pair in pairs if pair[1] is not None for word in pair]


@dataclass(frozen=True)
class Case:
    """One run. `source` is what `fod sim` is given to repeat it."""

    name: str
    source: str
    scenario: ScenarioFile
    config: CellConfig
    seed: int
    overrides: Overrides

    @property
    def is_skipped(self) -> bool:
        return self.overrides.world not in self.scenario.worlds

    @property
    def command(self) -> list[str]:
        return ["fod", "sim", self.source, *self.overrides.words(self.seed)]


def case_of_cell(name: str, overrides: Overrides) -> Case:
    config = find_cell(name).configure(overrides.config, overrides.assignments, overrides.world)
    return Case(name, name, ScenarioFile(cell=name), config, overrides.seed or 0, overrides)


def read_cases(path: Path, overrides: Overrides) -> list[Case]:
    """Of a file, or of every scenario under a folder. All mistakes are reported together."""
    if not path.exists():
        raise InputError(f"There is no cell, scenario file or folder '{path}'. {choices(str(path), cell_names())}")
    found = (each for each in sorted(path.rglob("*")) if each.suffix.lower() in _SUFFIXES and each.is_file())
    files = [each for each in found if not any(part.startswith(".") for part in each.relative_to(path).parts)]
    cases, mistakes = list[Case](), list[str]()
    for file in files if path.is_dir() else [path]:
        name = str((file.relative_to(path) if path.is_dir() else Path(file.name)).with_suffix(""))
        try:
            values = read_yaml(file)
            # Configurations and bags may lie among the scenarios.
            if file == path or values.keys() & (ScenarioFile.model_fields.keys() - {"format_version"}):
                cases += _cases(name, file, validate(ScenarioFile, values, str(file)), overrides)
        except InputError as mistake:
            mistakes.append(str(mistake) if str(file) in str(mistake) else f"{file}: {mistake}")
    if mistakes:
        raise InputError("\n".join(mistakes))
    if all(case.is_skipped for case in cases):
        raise InputError(
            f"{path} holds no scenario for {overrides.world}. A scenario is a .yaml file that names a cell."
        )
    return cases


def _cases(name: str, file: Path, scenario: ScenarioFile, overrides: Overrides) -> Iterator[Case]:
    if scenario.cell not in cell_names():
        raise InputError(f"cell: there is no cell '{scenario.cell}'. {choices(scenario.cell, cell_names())}")
    cell, folder = find_cell(scenario.cell), file.absolute().parent
    _check_names(cell, scenario, overrides.duration or scenario.duration)
    own = overrides.config or scenario.config
    if own and not overrides.config and not is_name(own):
        own = str(folder / Path(own).expanduser())
    changes = merged(nested(scenario.set), {"detector": {"model": scenario.model}} if scenario.model else {})
    changes = merged(
        merged(own_changes(own, ()), with_paths_from(folder, changes)), parse_assignments(overrides.assignments)
    )
    config = validate(cell.config_type, merged(cell.shipped(overrides.world), changes), f"{file}: set")
    seeds = scenario.seeds if overrides.seed is None else (overrides.seed,)
    return (Case(name, str(file), scenario, config, seed, overrides) for seed in dict.fromkeys(seeds))


def _check_names(cell: Cell, scenario: ScenarioFile, duration: float | None) -> None:
    faults = [name for name, (effect, _) in {**SHARED_EVENTS, **cell.events}.items() if effect is Effect.FAULT]
    named: list[tuple[str, str, Sequence[str]]] = [
        *(("worlds", world, WORLDS) for world in scenario.worlds),
        *(("ends_in", name, faults) for name in scenario.ends_in),
        *(("limits", name, (*cell.metrics, *SHARED_METRICS)) for name in scenario.limits),
    ]
    for number, fault in enumerate(scenario.faults):
        keys: tuple[Literal["sensor", "actuator", "link"], ...] = ("sensor", "actuator", "link")
        named += [(f"faults.{number}.{key}", getattr(fault, key), cell.parts.named(key)) for key in keys]
        if duration and fault.at >= duration:
            raise InputError(f"faults.{number}.at: {fault.at:g} s is after the run's end at {duration:g} s.")
    for key, given, valid in named:
        if given is not None and given not in valid:
            raise InputError(f"{key}: {cell.name} has no '{given}'. {choices(given, valid)}")
