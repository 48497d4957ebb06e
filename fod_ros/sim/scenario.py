"""What a cell adds to the simulator: its scene, its machine, what that does to the scene, and its scorer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fod_ros.core.events import Event
from fod_ros.core.machine import Reading
from fod_ros.core.plot import Plot
from fod_ros.core.types import Frame, Tracks, Truth
from fod_ros.sim.config import SimConfig
from fod_ros.sim.faults import Timeline
from fod_ros.sim.noisy_truth import Glimpse
from fod_ros.sim.scene import Scene
from fod_ros.sim.world import World


@dataclass(frozen=True)
class Score:
    """A metric is None where the run gave nothing to measure."""

    metrics: Mapping[str, float | None]
    violations: Mapping[str, int]
    losses: Mapping[str, int]
    plots: list[Plot] = field(default_factory=list)


class Scenario(ABC):
    """The only holder of the truth. `faults` says what is stuck or cut now; the rig applies the rest."""

    scene: Scene
    config: SimConfig
    time_limit: float
    joint_names: Sequence[str] = ()
    # After a fault, the machine must be safe within this long, in s.
    stopping_time = 1.5
    faults: Timeline

    @abstractmethod
    def obey(self, now: int, name: str, command: Any) -> None:
        """Takes one of `Commands.parts`, after the link's latency. A trajectory comes as Waypoints."""

    @abstractmethod
    def advance(self, now: int, seconds: float, world: World) -> None:
        """Moves the machine and the scene on by one step."""

    @abstractmethod
    def feedback(self, now: int, random: np.random.Generator) -> list[Reading]:
        """What the machine and its operator report, once in each period of the controller."""

    @abstractmethod
    def truth(self, exact: Frame) -> Truth:
        """For a recording, against which a replay is scored."""

    @abstractmethod
    def glimpse(self, now: int, random: np.random.Generator) -> Glimpse:
        """What stands in for a frame and its boxes when sim.perception is truth."""

    @abstractmethod
    def is_safe(self, now: int) -> bool:
        """Whether everything that the cell drives is at rest, or off."""

    @abstractmethod
    def progress(self) -> float: ...

    @abstractmethod
    def score(self, seconds: float) -> Score: ...

    def exposes(self, now: int, is_due: bool) -> bool:
        """Whether the camera takes a frame now. `is_due` says whether one at sim.camera.rate would."""
        return is_due

    def pose_for_picture(self, now: int, world: World) -> None:  # noqa: B027
        """Places what only the camera cares about, which would be wasteful to do at every step."""

    def develop(self, exact: Frame) -> Frame:
        """Is shown each exact frame, and may add what renderers lack: dust, blur, changing light."""
        return exact

    def tracked(self, tracks: Tracks) -> None:  # noqa: B027
        """Is shown the localiser's results."""

    def noted(self, event: Event) -> None:  # noqa: B027
        """Is shown the cell's events, as an operator is. Under ROS, routine ones and photos are left out."""

    def close(self) -> None:  # noqa: B027
        """Ends whatever was started for the run."""
