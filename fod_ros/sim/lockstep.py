"""A whole cell against its simulated machine, in one process and on simulated time. A seed gives one result."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.guard import State
from fod_ros.core.machine import Odometry, Reading
from fod_ros.core.types import SECOND, Array, Detections, Frame
from fod_ros.perception.detector import Detector
from fod_ros.perception.drawing import draw_boxes
from fod_ros.perception.views import DepthView, PlaneView, StereoView, View
from fod_ros.sim.faults import Fault
from fod_ros.sim.noisy_truth import Glimpse
from fod_ros.sim.rig import FEEDBACK_PERIOD
from fod_ros.sim.scenario import Score

if TYPE_CHECKING:
    from fod_ros.cells import Cell
    from fod_ros.replay.recording import SimulationRecording

# What every cell's run is scored on, beside its own.
SHARED_METRICS = ("reaction_s",)
_ARMING_PATIENCE = 2.0
_PICTURES_AT = (0.15, 0.5, 0.85)
_STAYS_SAFE_FOR = 0.3
_FRAME_PATIENCE = SECOND // 5


@dataclass(frozen=True)
class Outcome:
    """`pictures` pairs an overview with the camera's view, by caption."""

    score: Score
    events: list[Event]
    fault: Event | None
    pictures: dict[str, tuple[Array, Array]]
    seconds: float


class Lockstep:
    def __init__(
        self,
        cell: "Cell",
        config: CellConfig,
        seed: int,
        world: str = "mujoco",
        faults: Sequence[Fault] = (),
        window: bool = False,
    ) -> None:
        self._config = config
        self.detector = Detector(**config.detector.model_dump())
        self.guard, _ = cell.guarded(config, self.detector.info, simulated=True)
        self._localiser = cell.localiser(config, self.detector.classes)
        self.rig = cell.rig(config, seed, world, faults, window)
        self.events: list[Event] = []
        # Tests stand in here to lose or bend readings on their way to the cell.
        self.link: Callable[[list[Reading]], list[Reading]] = list
        self._recording: SimulationRecording | None = None
        self._frames: deque[Frame | Glimpse] = deque()
        self._latest: tuple[Frame, Detections] | None = None
        self._odometry_stamp: int | None = None

    def record(self, recording: "SimulationRecording") -> None:
        self._recording, self.rig.on_truth = recording, recording.truth

    def close(self) -> None:
        try:
            if self._recording:
                self._recording.close()
        finally:
            self.rig.close()

    def run(self, duration: float | None = None, report: Callable[[float], None] | None = None) -> Outcome:
        """Arms, and runs until the cell disarms or faults, or the time is up."""
        rig, limit = self.rig, duration or self.rig.scenario.time_limit
        give_up = rig.seconds + _ARMING_PATIENCE
        while objection := self.guard.arm(*self._times()):
            if rig.seconds > give_up:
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
        return Outcome(rig.scenario.score(rig.seconds), self.events, self.guard.fault, pictures, rig.seconds)

    def run_and_settle(self, duration: float | None = None, report: Callable[[float], None] | None = None) -> Outcome:
        """After a fault, also judges how soon it was noticed and whether the machine became safe, and stayed so."""
        outcome, rig = self.run(duration, report), self.rig
        ended, unsafe, reaction = rig.seconds, False, None
        if outcome.fault:
            reaction = min(
                ((rig.now - onset) / SECOND for onset in rig.faults.onsets if onset <= rig.now), default=None
            )
            while (elapsed := rig.seconds - ended) < rig.scenario.stopping_time + _STAYS_SAFE_FOR:
                unsafe |= elapsed >= rig.scenario.stopping_time and not rig.scenario.is_safe(rig.now)
                self.step()
        score = rig.scenario.score(ended) if outcome.fault else outcome.score
        metrics, violations = {"reaction_s": reaction}, {"unsafe_after_fault": int(unsafe)}
        score = replace(score, metrics={**score.metrics, **metrics}, violations={**score.violations, **violations})
        return replace(outcome, score=score)

    def step(self) -> None:
        """One period of the controller."""
        rig = self.rig
        self._deliver(rig.advance())
        while rig.now % FEEDBACK_PERIOD:
            self._deliver(rig.advance())
        commands, events = self.guard.step(*self._times())
        self.events += events
        for event in events:
            rig.scenario.noted(event)
        if self._recording:
            self._recording.step(self.guard.close_step(commands), commands)
        for name, value in commands.parts():
            rig.command(name, value)

    def _times(self) -> tuple[int, int]:
        return self.rig.now + self.rig.faults.clock_offset, self.rig.now

    def _deliver(self, readings: list[Reading]) -> None:
        for reading in self.link(readings):
            if self._recording and not isinstance(reading, Glimpse):
                self._recording.reading(reading)
            if isinstance(reading, Frame | Glimpse):
                self._frames.append(reading)
                continue
            self.guard.receive(reading, self.rig.now)
            if reading.source in self._localiser.hears:
                self._localiser.hear(reading)
            if isinstance(reading, Odometry):
                self._odometry_stamp = reading.stamp
        # As in the localiser node, a frame waits a while for the odometry that follows it.
        ready = max(self._odometry_stamp or self.rig.now, self.rig.now - _FRAME_PATIENCE)
        while self._frames and self._frames[0].stamp <= ready:
            if self._localiser.wants((frame := self._frames.popleft()).stamp):
                self._perceive(frame)

    def _perceive(self, frame: Frame | Glimpse) -> None:
        eye = self._config.camera.frame
        if isinstance(frame, Glimpse):
            found, view = replace(frame.found, stamp=frame.stamp, frame_id=eye), frame.view
        else:
            found, view = self.detector.detect(frame.colour, frame.stamp, eye), self._view_of(frame)
            self._latest = (frame, found)
            if self._recording:
                self._recording.boxes(found, self.detector.classes, frame.colour)
        try:
            tracks = self._localiser.update(found, view)
        except InputError:
            # As on a machine: the frame is dropped, and the guard stops the cell if good ones stay away.
            return
        if self._recording:
            self._recording.reading(tracks)
        self.rig.scenario.tracked(tracks)
        self.guard.receive(tracks, self.rig.now)

    def _view_of(self, frame: Frame) -> View:
        scene, mount = self.rig.scenario.scene, self._config.camera.mount
        if frame.depth is not None:
            return DepthView(frame.depth, scene.camera)
        if frame.right is not None:
            return StereoView(frame.colour, frame.right, *scene.cameras)
        return PlaneView(frame.colour, scene.camera, mount.pose if mount else scene.camera_pose)
