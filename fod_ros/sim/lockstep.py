"""A whole cell against its simulated machine, in one process and on simulated time. A seed gives one result."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.guard import State
from fod_ros.core.machine import Odometry
from fod_ros.core.types import Array, Detections, Frame
from fod_ros.perception.detector import Detector
from fod_ros.perception.drawing import draw_boxes
from fod_ros.perception.localiser import Localiser
from fod_ros.perception.views import DepthView
from fod_ros.sim.actuators import Waypoints
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.rig import FEEDBACK_PERIOD, Reading, Rig
from fod_ros.sim.scenario import Score

if TYPE_CHECKING:
    from fod_ros.cells import Cell
    from fod_ros.replay.recording import SimulationRecording

_ARMING_PATIENCE = 2.0
_PICTURES_AT = (0.15, 0.5, 0.85)


@dataclass(frozen=True)
class Outcome:
    """`pictures` pairs an overview with the camera's view, by caption."""

    score: Score
    events: list[Event]
    fault: Event | None
    pictures: dict[str, tuple[Array, Array]]


class Lockstep:
    def __init__(self, cell: "Cell", config: CellConfig, seed: int) -> None:
        self._config = config
        self.detector = Detector(**config.detector.model_dump())
        self.guard, _ = cell.guarded(config, self.detector.info, simulated=True)
        self._localiser = Localiser(config)
        scenario = cell.scenario(config, seed)
        self.rig = Rig(scenario, MujocoWorld(scenario.scene), seed)
        self.events: list[Event] = []
        # Tests stand in here to lose or bend readings on their way to the cell.
        self.link: Callable[[list[Reading]], list[Reading]] = list
        self._recording: SimulationRecording | None = None
        self._frames: deque[Frame] = deque()
        self._latest: tuple[Frame, Detections] | None = None
        self._odometry_stamp = 0

    def record(self, recording: "SimulationRecording") -> None:
        self._recording, self.rig.on_truth = recording, recording.truth

    def close(self) -> None:
        if self._recording:
            self._recording.close()
        self.rig.world.close()

    def run(self, duration: float | None = None, report: Callable[[float], None] | None = None) -> Outcome:
        """Arms, and runs until the cell disarms or faults, or the time is up."""
        rig, limit = self.rig, duration or self.rig.scenario.time_limit
        while objection := self.guard.arm(rig.now, rig.now):
            if rig.seconds > _ARMING_PATIENCE:
                raise InputError(f"The simulated cell will not arm. {objection}")
            self.step()
        pictures: dict[str, tuple[Array, Array]] = {}
        while rig.seconds < limit and self.guard.state is State.ARMED:
            self.step()
            progress = max(rig.seconds / limit, rig.scenario.progress())
            if self._latest and len(pictures) < sum(progress > share for share in _PICTURES_AT):
                view = draw_boxes(self._latest[0].colour, self._latest[1], self.detector.classes)
                pictures[f"After {rig.seconds:.2f} s"] = (rig.world.overview(), view)
            if report:
                report(progress)
        return Outcome(rig.scenario.score(rig.seconds), self.events, self.guard.fault, pictures)

    def step(self) -> None:
        """One period of the controller."""
        rig = self.rig
        self._deliver(rig.advance())
        while rig.now % FEEDBACK_PERIOD:
            self._deliver(rig.advance())
        commands, events = self.guard.step(rig.now, rig.now)
        self.events += events
        if self._recording:
            self._recording.step(self.guard.close_step(commands), commands)
        if commands.trajectory:
            rig.command_arm(Waypoints.of(commands.trajectory))
        if commands.speed is not None:
            rig.command_speed(commands.speed)
        rig.command_outputs(commands.outputs)

    def _deliver(self, readings: list[Reading]) -> None:
        frames = self._config.frames
        for reading in self.link(readings):
            if self._recording:
                self._recording.reading(reading)
            if isinstance(reading, Frame):
                self._frames.append(reading)
                continue
            self.guard.receive(reading, self.rig.now)
            if isinstance(reading, Odometry):
                self._localiser.transforms.add(frames.fixed, frames.base, reading.pose, reading.stamp)
                self._odometry_stamp = reading.stamp
        while self._frames and self._frames[0].stamp <= self._odometry_stamp:
            self._perceive(self._frames.popleft())

    def _perceive(self, frame: Frame) -> None:
        found = self.detector.detect(frame.colour, frame.stamp, self._config.camera.frame)
        self._latest = (frame, found)
        if self._recording:
            self._recording.boxes(found, self.detector.classes, frame.colour)
        try:
            tracks = self._localiser.update(found, DepthView(frame.depth, self.rig.scenario.scene.camera))
        except InputError:
            # As on a machine: the frame is dropped, and the guard stops the cell if good ones stay away.
            return
        if self._recording:
            self._recording.tracks(tracks)
        self.rig.scenario.tracked(tracks)
        self.guard.receive(tracks, self.rig.now)
