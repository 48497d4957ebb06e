"""What a machine reports and what it is told, for live drivers and simulated ones alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import numpy as np

from fod_ros.core.events import Event
from fod_ros.core.trajectory import Trajectory
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import SECOND, Array, Tracks

STOP_CIRCUIT_CLOSED = "stop_circuit_closed"
_JUMP_METRES = 0.05
_JUMP_RADIANS = 0.1


class Reading(Protocol):
    """Anything that a guard is told: a frozen dataclass. `source` names its kind, as in the event stale_SOURCE."""

    source: ClassVar[str]

    @property
    def stamp(self) -> int: ...


class Order(Protocol):
    """A command that only one cell's machine takes. `numbers` says all of it, so that a replay can be compared."""

    name: ClassVar[str]

    def numbers(self) -> Array: ...


Kind = TypeVar("Kind", bound=Reading)


@dataclass(frozen=True)
class Joints:
    """In the arm's own order, from root to tip."""

    source: ClassVar[str] = "joints"
    stamp: int
    positions: Array


@dataclass(frozen=True)
class Odometry:
    """The base's pose in the fixed frame, and its forward speed."""

    source: ClassVar[str] = "odometry"
    stamp: int
    pose: Array
    speed: float

    def advance_from(self, earlier: "Odometry") -> float:
        """How far the base has come along its earlier heading."""
        return float(apply(invert(earlier.pose), self.pose[:3, 3])[0])

    def jumps_from(self, earlier: "Odometry") -> bool:
        """Whether the pose has changed by more than the speed explains, as when a driver restarts."""
        elapsed = abs(self.stamp - earlier.stamp) / SECOND
        turned, moved = np.linalg.norm(self.pose[:3, ::3] - earlier.pose[:3, ::3], axis=0)
        explained = max(abs(self.speed), abs(earlier.speed)) * elapsed
        return bool(moved > _JUMP_METRES + explained or turned > _JUMP_RADIANS + min(elapsed, 0.25))


@dataclass(frozen=True)
class Inputs:
    source: ClassVar[str] = "inputs"
    stamp: int
    values: Mapping[str, bool]


@dataclass(frozen=True)
class Observation:
    """The latest of each. `tracks.stamp` says when the camera last looked, whether or not it saw anything.

    `heard` is every reading since the last step, in order. `risen` names the inputs that have turned on since then,
    however briefly. `odometry_epoch` counts the odometry's jumps: places noted in an earlier epoch no longer hold.
    """

    readings: Mapping[str, Any]
    heard: tuple[Reading, ...] = ()
    risen: frozenset[str] = frozenset()
    odometry_epoch: int = 0

    def latest(self, kind: type[Kind]) -> Kind:
        """Of a source that the cell needs: the guard runs no controller without those."""
        reading: Kind = self.readings[kind.source]
        return reading

    @property
    def tracks(self) -> Tracks:
        return self.latest(Tracks)

    @property
    def joints(self) -> Joints:
        return self.latest(Joints)

    @property
    def odometry(self) -> Odometry:
        return self.latest(Odometry)

    @property
    def inputs(self) -> Inputs:
        return self.latest(Inputs)


@dataclass(frozen=True)
class Commands:
    """None means that nothing is sent: a trajectory then runs to its end, and a speed lapses."""

    trajectory: Trajectory | None = None
    speed: float | None = None
    outputs: Mapping[str, bool] = field(default_factory=dict)
    orders: tuple[Order, ...] = ()

    def parts(self) -> Iterator[tuple[str, Any]]:
        """What is sent, by name. Outputs always are, and last, so they also mark the end of a step."""
        if self.trajectory:
            yield "trajectory", self.trajectory
        if self.speed is not None:
            yield "speed", self.speed
        yield from ((order.name, order) for order in self.orders)
        yield "outputs", self.outputs


class Call(NamedTuple):
    """Something that the guard was told: a reading, by its source and stamp, or a method, by its name and time."""

    name: str
    stamp: int
    steady: int


@dataclass(frozen=True)
class Step:
    """The calls that led to one set of commands, and those commands as plain numbers. No speed is NaN."""

    sequence: int
    calls: tuple[Call, ...]
    first_knot: int
    control: Array
    speed: float
    outputs_on: tuple[str, ...]

    @classmethod
    def of(cls, sequence: int, calls: tuple[Call, ...], commands: Commands) -> "Step":
        spline, speed = commands.trajectory, np.nan if commands.speed is None else float(commands.speed)
        first, control = (spline.first, spline.control.ravel()) if spline else (0, np.empty(0))
        control = np.concatenate((control, *(order.numbers().ravel() for order in commands.orders)))
        return cls(sequence, calls, first, control, speed, tuple(name for name, on in commands.outputs.items() if on))

    def commands_as(self, other: "Step") -> bool:
        """To a nanoradian, and a nanometre a second."""
        own, others = (np.append(each.control, each.speed) for each in (self, other))
        alike = (self.first_knot, self.outputs_on, len(own)) == (other.first_knot, other.outputs_on, len(others))
        return alike and np.allclose(own, others, rtol=0, atol=1e-9, equal_nan=True)


class Controller(Protocol):
    """A cell's logic. It does no I/O and reads no clock."""

    def start(self, now: int, observation: Observation) -> str | None:
        """Called on arming, with the machine at rest. Nothing planned earlier may run after this.

        Gives a reason if the job cannot begin from here.
        """

    def step(self, now: int, observation: Observation) -> tuple[Commands, list[Event]]: ...


class Interlock(Protocol):
    """A cell's limits, which the guard enforces whatever its controller asks."""

    def hear(self, reading: Reading) -> None:
        """Called with every reading, armed or not."""

    def objection(self, now: int, observation: Observation) -> str | None:
        """Why the machine may not be armed as it stands."""

    def watch(self, now: int, observation: Observation) -> Event | None:
        """A fault in how the armed machine is behaving."""

    def vet(self, now: int, commands: Commands, observation: Observation) -> Event | None:
        """A fault in these commands. None means that they will be sent."""

    def stop(self, now: int, clock_is_sound: bool) -> Commands:
        """The commands for a machine that is not armed."""
