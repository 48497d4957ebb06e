"""When a replayed cell's guard steps, and with which readings."""

from collections import deque
from collections.abc import Callable

from fod_ros.core.events import Event
from fod_ros.core.guard import Guard, State
from fod_ros.core.machine import Commands, Reading, Step
from fod_ros.core.trajectory import KNOT
from fod_ros.core.types import SECOND, Tracks

Emit = Callable[[int, Commands, list[Event]], None]
# A recorder stores a step and its readings in whichever order they reach it.
_STEPS_WAITING = 250
_STEPS_AT_THE_STOP = 25
_READINGS_KEPT = 10_000
_METHODS = ("step", "overran", "arm", "disarm", "reset")


class Retraced:
    """Repeats the steps that the bag records, each with the very readings that it used."""

    def __init__(self, guard: Guard, emit: Emit) -> None:
        self._guard, self._emit = guard, emit
        self._readings: dict[tuple[str, int], Reading] = {}
        self._steps: deque[Step] = deque()
        self._next_sequence = self._lost = 0
        self.differing = 0

    def hear(self, reading: Reading) -> None:
        self._readings[reading.source, reading.stamp] = reading
        if len(self._readings) > _READINGS_KEPT:
            del self._readings[next(iter(self._readings))]
        self._advance(_STEPS_WAITING)

    def add_step(self, step: Step) -> None:
        self._steps.append(step)
        self._advance(_STEPS_WAITING)

    def finish(self) -> list[str]:
        """Gives what the user should know."""
        # The last steps may have used readings that the recorder was stopped too soon to store.
        self._advance(_STEPS_AT_THE_STOP)
        lack = (
            f"{self._lost} of the run's steps or readings are not in the bag, or were dropped, so commands may differ."
        )
        return [lack] * bool(self._lost)

    def _is_ready(self, step: Step) -> bool:
        return all((name, stamp) in self._readings for name, stamp, _ in step.calls if name not in _METHODS)

    def _advance(self, may_wait: int) -> None:
        while self._steps and (len(self._steps) > may_wait or self._is_ready(self._steps[0])):
            self._repeat(self._steps.popleft())

    def _repeat(self, step: Step) -> None:
        guard, commands = self._guard, Commands()
        self._lost += abs(step.sequence - self._next_sequence)
        self._next_sequence = step.sequence + 1
        for name, stamp, steady in step.calls:
            if name in ("step", "overran"):
                commands, events = guard.step(stamp, steady) if name == "step" else guard.overran(stamp, steady)
                self._emit(stamp, commands, events)
            elif name == "arm":
                guard.arm(stamp, steady)
            elif name in ("disarm", "reset"):
                (guard.disarm if name == "disarm" else guard.reset)(stamp)
            elif (reading := self._readings.get((name, stamp))) is not None:
                guard.receive(reading, steady)
            else:
                self._lost += 1
        self.differing += not step.commands_as(guard.close_step(commands))


class Clocked:
    """For other people's bags: steps at the controller's own rate, by the stamps of the machine's feedback."""

    differing = None

    def __init__(self, guard: Guard, emit: Emit) -> None:
        self._guard, self._emit = guard, emit
        self._now = 0
        self._objection: str | None = "The bag is too short."
        self._has_armed = False

    def hear(self, reading: Reading) -> None:
        if not isinstance(reading, Tracks):
            if abs(reading.stamp - self._now) > SECOND:
                self._now = reading.stamp - reading.stamp % KNOT
            while self._now < reading.stamp:
                self._step()
                self._now += KNOT
        self._guard.receive(reading, self._now)

    def finish(self) -> list[str]:
        return [] if self._has_armed else [f"The cell never armed. {self._objection}"]

    def _step(self) -> None:
        """A recorded machine does not follow our commands, so faults are expected, and each is reset at once."""
        guard = self._guard
        if guard.state is State.FAULTED or not self._has_armed or self._objection:
            guard.reset(self._now)
            self._objection = guard.arm(self._now, self._now)
            self._has_armed |= not self._objection
        self._emit(self._now, *guard.step(self._now, self._now))
