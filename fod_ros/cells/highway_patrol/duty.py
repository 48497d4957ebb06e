"""What armed means for a cell that moves nothing: it is recording. A fault is an alarm that ends with its cause."""

from collections.abc import Sequence

from fod_ros.cells import Machine
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.controller import Patrol
from fod_ros.cells.highway_patrol.odometer import HEARTBEAT, Basis
from fod_ros.cells.highway_patrol.survey import Survey
from fod_ros.core.events import Event
from fod_ros.core.guard import Guard, State
from fod_ros.core.machine import Commands, Observation, Reading
from fod_ros.core.types import SECOND, nanoseconds

# Fixes alone may seem to go this far while the vehicle stands, m.
_WANDER = 20.0


class Lookout:
    """The interlock. It has no commands to refuse, and watches that the road driven is also seen."""

    def __init__(self, config: HighwayConfig, patrol: Patrol) -> None:
        self._patrol, self._spacing = patrol, config.capture.spacing
        self._timeout = nanoseconds(config.guard.image_timeout)
        self._surveyed: int | None = None
        self._unwatched = 0.0
        self._overdue_since: int | None = None

    def hear(self, reading: Reading) -> None:
        self._patrol.hear(reading)
        if isinstance(reading, Survey):
            self._surveyed = reading.stamp
            if reading.captured:
                self._unwatched, self._overdue_since = 0.0, None

    def objection(self, now: int, observation: Observation) -> str | None:
        if self._surveyed is None:
            return "No frame has come through yet. Check the cameras, their CameraInfo, the detector and the localiser."
        if abs(age := now - self._surveyed) > HEARTBEAT + self._timeout:
            return (
                f"The latest usable frame is stamped {-age / SECOND:+.1f} s from now. Check the cameras and the clock."
            )
        return None

    def watch(self, now: int, observation: Observation) -> Event | None:
        step, basis = self._patrol.keep_pace(now), self._patrol.positioner.odometer.basis
        self._unwatched += step * (basis is not Basis.GUESS)
        if self._unwatched <= 2 * self._spacing + _WANDER * (basis is not Basis.ODOMETRY):
            return None
        self._overdue_since = self._overdue_since or now
        if now - self._overdue_since <= self._timeout:
            return None
        self._surveyed, self._unwatched, self._overdue_since = None, 0.0, None
        return Event("road_unwatched", now)

    def vet(self, now: int, commands: Commands, observation: Observation) -> None:
        return None

    def stop(self, now: int, clock_is_sound: bool) -> Commands:
        self._patrol.keep_pace(now)
        return Commands()


class PatrolGuard(Guard):
    """A crew that is driving cannot reset anything, so a patrol on duty resumes by itself. Only disarming ends it."""

    def __init__(self, machine: Machine, bars: Sequence[str], warns_of_model: bool) -> None:
        super().__init__(machine.needs, machine.controller, machine.interlock, bars)
        assert isinstance(machine.controller, Patrol)
        self.patrol, self._warns_of_model = machine.controller, warns_of_model

    def disarm(self, now: int) -> None:
        self._events += self.patrol.records(now, is_last=True)
        self.patrol.on_duty = False
        super().disarm(now)

    def step(self, now: int, steady: int) -> tuple[Commands, list[Event]]:
        is_interrupted = self.patrol.on_duty and self.state is not State.ARMED
        if is_interrupted and not self._interlock.objection(now, self._observation()):
            self.reset(now)
            self.arm(now, steady)
        if self._warns_of_model and self.state is State.ARMED:
            self._warns_of_model = False
            self._record(Event("simulated_model", now))
        commands, events = super().step(now, steady)
        if self.state is not State.ARMED:
            events += self.patrol.records(now, is_last=True)
        return commands, events
