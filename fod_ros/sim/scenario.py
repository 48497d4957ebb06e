"""What a cell adds to the simulator: its scene, what its tool does to that scene, and its scorer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from fod_ros.core.plot import Plot
from fod_ros.core.types import Array, Tracks, Truth
from fod_ros.sim.actuators import Outputs, Platform, ServoArm
from fod_ros.sim.config import SimConfig
from fod_ros.sim.scene import Scene, World


@dataclass(frozen=True)
class Score:
    """A metric is None where the run gave nothing to measure."""

    metrics: Mapping[str, float | None]
    violations: Mapping[str, int]
    losses: Mapping[str, int]
    plots: list[Plot]


class Scenario(Protocol):
    """The only holder of the truth."""

    scene: Scene
    config: SimConfig
    arm: ServoArm
    platform: Platform
    outputs: Outputs
    joint_names: list[str]
    time_limit: float

    def advance(self, now: int, seconds: float, world: World) -> Mapping[str, bool]:
        """Applies one step of the tool's effects, and gives the digital inputs."""

    def saw(self, exact_depth: Array) -> None: ...

    def truth(self, now: int, exact_depth: Array) -> Truth:
        """For a recording, against which a replay is scored."""

    def tracked(self, tracks: Tracks) -> None: ...

    def progress(self) -> float: ...

    def score(self, seconds: float) -> Score: ...
