"""Faults on a timeline, and what they do to the readings and commands that pass between a cell and its machine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from fod_ros.core.errors import choices
from fod_ros.core.machine import STOP_CIRCUIT_CLOSED, Inputs, Reading
from fod_ros.core.settings import Settings, Vector
from fod_ros.core.types import SECOND, nanoseconds

# A stamp of zero means "unset" in ROS, so time starts later.
START = SECOND
CAMERA = "camera"
# The keys that each kind needs, beside `at`; and those that it may have, beside `lasts`.
_KEYS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "drop_frames": ((), ("share",)),
    "late_frames": (("ms",), ()),
    "freeze": (("sensor",), ()),
    "clock_jump": (("ms",), ()),
    "knock_camera": (("rpy",), ()),
    "stick": (("actuator",), ()),
    "lose_link": (("link",), ()),
    "delay_link": (("link", "ms"), ()),
    "press_stop": ((), ()),
}


class Fault(Settings):
    kind: str = Field(description=f"{', '.join(_KEYS)}.")
    at: float = Field(ge=0, description="When it begins, in simulated seconds.")
    lasts: float | None = Field(None, gt=0, description="Seconds. Unset: to the end.")
    share: float = Field(1.0, gt=0, le=1, description="drop_frames: the share that is lost, at random.")
    ms: float | None = Field(None, ge=-1e9, le=1e9, description="The delay, or the clock's jump.")
    rpy: Vector | None = Field(None, description="knock_camera: the turn about the optical frame's axes, rad.")
    sensor: str | None = Field(None, description="freeze: it repeats its last value, under fresh stamps.")
    actuator: str | None = Field(None, description="stick: it stays as it is, whatever it is told.")
    link: str | None = Field(None, description="lose_link and delay_link: in both directions.")

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> "Fault":
        if self.kind not in _KEYS:
            raise ValueError(f"there is no kind '{self.kind}'. {choices(self.kind, _KEYS)}")
        needed, optional = _KEYS[self.kind]
        if lacking := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"{self.kind} needs '{lacking[0]}'.")
        if spare := self.model_fields_set - {"kind", "at", "lasts", *needed, *optional}:
            raise ValueError(
                f"{self.kind} takes no '{min(spare)}'. Its keys: {', '.join(('at', 'lasts', *needed, *optional))}."
            )
        if self.kind != "clock_jump" and (self.ms or 0) < 0:
            raise ValueError("a delay cannot be negative.")
        if self.rpy and max(map(abs, self.rpy)) > 0.5:
            raise ValueError("rpy looks like degrees. Give radians, up to 0.5.")
        return self


@dataclass(frozen=True)
class Parts:
    """What can fail in a cell. Sensors are sources of readings. A link names the readings and commands it carries."""

    sensors: Sequence[str] = (CAMERA,)
    actuators: Sequence[str] = ()
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def named(self, key: Literal["sensor", "actuator", "link"]) -> Sequence[str]:
        return {"sensor": self.sensors, "actuator": self.actuators, "link": list(self.links)}[key]


class Timeline:
    def __init__(self, faults: Sequence[Fault] = (), parts: Parts | None = None, seed: int = 0) -> None:
        self._faults, self._links = faults, parts.links if parts else {}
        self._random = np.random.default_rng((seed, 2))
        self._active: list[Fault] = []
        self._last: dict[str, Any] = {}
        self._held: list[tuple[int, Reading]] = []

    @property
    def onsets(self) -> list[int]:
        return [START + nanoseconds(fault.at) for fault in self._faults]

    def advance(self, now: int) -> None:
        seconds = (now - START) / SECOND
        self._active = [each for each in self._faults if each.at <= seconds < each.at + (each.lasts or np.inf)]

    def is_stuck(self, actuator: str) -> bool:
        return any(fault.actuator == actuator for fault in self._active)

    def is_frozen(self, sensor: str) -> bool:
        return any(fault.sensor == sensor for fault in self._active)

    def is_lost(self, link: str) -> bool:
        return any(fault.link == link for fault in self._of("lose_link"))

    def delay_of(self, link: str) -> int:
        return _total(fault for fault in self._of("delay_link") if fault.link == link)

    @property
    def stop_is_pressed(self) -> bool:
        return any(self._of("press_stop"))

    @property
    def clock_offset(self) -> int:
        """How far the controller's clock is from the machine's."""
        return _total(self._of("clock_jump"))

    @property
    def knock(self) -> Vector | None:
        turns = [fault.rpy for fault in self._of("knock_camera") if fault.rpy]
        return tuple(np.sum(turns, axis=0)) if turns else None

    def transit(self, name: str) -> int | None:
        """The extra time that a reading or a command of this name takes. None if it never arrives."""
        if not self._active:
            return 0
        links = [link for link, carried in self._links.items() if name in carried]
        frames = (self._of("drop_frames"), self._of("late_frames")) if name == CAMERA else ((), ())
        if any(map(self.is_lost, links)) or any(self._random.random() < fault.share for fault in frames[0]):
            return None
        return sum(map(self.delay_of, links)) + _total(frames[1])

    def carry(self, now: int, readings: list[Reading]) -> list[Reading]:
        """Takes what the machine sends now, and gives what arrives now."""
        if not self._faults:
            return readings
        for reading in readings:
            if (delay := self.transit(reading.source)) is not None:
                # A link keeps its order.
                before = (due for due, other in self._held if other.source == reading.source)
                self._held.append((max((now + delay, *before)), self._as_sensed(reading)))
        arrived = [reading for due, reading in self._held if due <= now]
        self._held = [each for each in self._held if each[0] > now]
        return arrived

    def _as_sensed(self, reading: Any) -> Any:
        if self.is_frozen(reading.source) and reading.source in self._last:
            reading = replace(self._last[reading.source], stamp=reading.stamp)
        self._last[reading.source] = reading
        if isinstance(reading, Inputs) and self.stop_is_pressed:
            return replace(reading, values={**reading.values, STOP_CIRCUIT_CLOSED: False})
        return reading

    def _of(self, kind: str) -> Iterator[Fault]:
        return (fault for fault in self._active if fault.kind == kind)


def _total(faults: Any) -> int:
    return sum(nanoseconds(fault.ms / 1000) for fault in faults)
