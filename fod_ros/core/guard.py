"""The guard: it holds the cell's state, runs the controller only while armed, and is the only source of commands.

Methods take two times. `now` is the clock that messages are stamped with; `steady` never jumps.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from fod_ros.core.events import Effect, Event
from fod_ros.core.machine import (
    STOP_CIRCUIT_CLOSED,
    Call,
    Commands,
    Controller,
    Inputs,
    Interlock,
    Observation,
    Odometry,
    Reading,
    Step,
)
from fod_ros.core.types import SECOND, nanoseconds

_CLOCK_TOLERANCE = SECOND // 20
_CALLS_KEPT = 1000


class State(Enum):
    DISARMED = "disarmed"
    ARMED = "armed"
    FAULTED = "faulted"


class Guard:
    def __init__(
        self, needs: Mapping[str, float], controller: Controller, interlock: Interlock, bars: Sequence[str] = ()
    ) -> None:
        """`needs` gives each source's timeout in seconds, and `bars` are standing reasons never to arm."""
        self.state = State.DISARMED
        self.fault: Event | None = None
        # Targets come last, since they also stop when the odometry does.
        self._timeouts = {source: nanoseconds(needs[source]) for source in sorted(needs, key="tracks".__eq__)}
        self._controller, self._interlock, self._bars = controller, interlock, bars
        self._latest: dict[str, Any] = {}
        self._heard: dict[str, int] = {}
        self._since_step: deque[Reading] = deque(maxlen=_CALLS_KEPT)
        self._risen: frozenset[str] = frozenset()
        self._odometry_epoch = 0
        self._stepped: tuple[int, int] | None = None
        self._events: list[Event] = []
        self._calls: deque[Call] = deque(maxlen=_CALLS_KEPT)
        self._sequence = -1

    def receive(self, reading: Reading, steady: int) -> None:
        source = reading.source
        self._since_step.append(reading)
        self._calls.append(Call(source, reading.stamp, steady))
        previous, self._latest[source] = self._latest.get(source), reading
        if previous is None or reading.stamp != previous.stamp:
            self._heard[source] = steady
        self._interlock.hear(reading)
        # These are judged on arrival, so that nothing between two steps is missed.
        fault = None
        if isinstance(reading, Inputs):
            before = previous.values if previous else {}
            self._risen |= {name for name, is_on in reading.values.items() if is_on and not before.get(name, True)}
            fault = self._open_circuit(reading.stamp)
        elif isinstance(reading, Odometry) and previous and reading.jumps_from(previous):
            self._odometry_epoch += 1
            fault = Event("odometry_jumped", reading.stamp)
        if fault and self.state is State.ARMED:
            self._record(fault)

    def objection(self, now: int, steady: int) -> str | None:
        """Why arming would be refused now."""
        if self.fault:
            return f"The cell is faulted: {self.fault.words} Then reset it."
        if self._bars:
            return " ".join(self._bars)
        if fault := self._unfit_inputs(now, steady):
            return fault.words
        return self._interlock.objection(now, self._observation())

    def arm(self, now: int, steady: int) -> str | None:
        """Returns the objection, if there is one."""
        if self.state is State.ARMED:
            return None
        if objection := self.objection(now, steady):
            return objection
        self._calls.append(Call("arm", now, steady))
        if objection := self._controller.start(now, self._observation()):
            return objection
        self.state = State.ARMED
        # What was asked of a disarmed cell is void.
        self._since_step.clear()
        self._record(Event("armed", now))
        return None

    def disarm(self, now: int) -> None:
        self._calls.append(Call("disarm", now, 0))
        if self.state is State.ARMED:
            self._record(Event("disarmed", now))

    def reset(self, now: int) -> None:
        self._calls.append(Call("reset", now, 0))
        if self.state is State.FAULTED:
            self.state, self.fault = State.DISARMED, None
            self._record(Event("reset", now))

    def step(self, now: int, steady: int) -> tuple[Commands, list[Event]]:
        """The commands to send, and all events since the last step."""
        self._calls.append(Call("step", now, steady))
        return self._step(now, steady)

    def close_step(self, commands: Commands) -> Step:
        """All that led to these commands, since this was last called, for a recording."""
        calls, self._sequence = tuple(self._calls), self._sequence + 1
        self._calls.clear()
        return Step.of(self._sequence, calls, commands)

    def _step(self, now: int, steady: int) -> tuple[Commands, list[Event]]:
        (was_now, was_steady), self._stepped = self._stepped or (now, steady), (now, steady)
        jump = now - was_now - max(0, steady - was_steady)
        clock_is_sound = abs(jump) <= _CLOCK_TOLERANCE
        if self.state is State.ARMED and not clock_is_sound:
            self._record(Event("clock_jumped", now, f"It moved by {jump / SECOND:+.3f} s."))
        commands = self._control(now, steady) if self.state is State.ARMED else None
        events, self._events, self._risen = self._events, [], frozenset()
        self._since_step.clear()
        return commands or self._interlock.stop(now, clock_is_sound), events

    def overran(self, now: int, steady: int) -> tuple[Commands, list[Event]]:
        """The last step's commands were too late to send. Gives those to send in their place."""
        self._calls.append(Call("overran", now, steady))
        self._record(Event("step_overran", now))
        self._interlock.stop(now, clock_is_sound=False)
        return self._step(now, steady)

    def _observation(self) -> Observation:
        return Observation(dict(self._latest), tuple(self._since_step), self._risen, self._odometry_epoch)

    def _control(self, now: int, steady: int) -> Commands | None:
        observation = self._observation()
        fault = self._unfit_inputs(now, steady) or self._interlock.watch(now, observation)
        if not fault:
            commands, events = self._controller.step(now, observation)
            for event in events:
                self._record(event)
            if self.state is not State.ARMED:
                return None
            if not (fault := self._interlock.vet(now, commands, observation)):
                return commands
        self._record(fault)
        return None

    def _unfit_inputs(self, now: int, steady: int) -> Event | None:
        for source, timeout in self._timeouts.items():
            if source not in self._latest:
                return Event(f"stale_{source}", now, "Nothing has arrived yet.")
            age = now - self._latest[source].stamp
            if age < -_CLOCK_TOLERANCE:
                return Event(f"stale_{source}", now, f"The latest is stamped {-age / SECOND:.2f} s in the future.")
            if (age := max(age, steady - self._heard[source])) > timeout:
                return Event(f"stale_{source}", now, f"The latest is {age / SECOND:.2f} s old.")
        return self._open_circuit(now) if Inputs.source in self._timeouts else None

    def _open_circuit(self, now: int) -> Event | None:
        closed = self._latest["inputs"].values.get(STOP_CIRCUIT_CLOSED)
        detail = f"The inputs lack '{STOP_CIRCUIT_CLOSED}'." if closed is None else ""
        return None if closed else Event("stop_circuit_open", now, detail)

    def _record(self, event: Event) -> None:
        self._events.append(event)
        if event.effect is Effect.FAULT:
            self.state, self.fault = State.FAULTED, self.fault or event
        elif event.effect is Effect.DISARM and self.state is State.ARMED:
            self.state = State.DISARMED
