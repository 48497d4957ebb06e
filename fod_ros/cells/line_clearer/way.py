"""How much room the robot has in each direction, and how fast that lets it go."""

import math

from fod_ros.cells.line_clearer.config import GRAVITY, LineConfig
from fod_ros.cells.line_clearer.locator import Locator
from fod_ros.cells.line_clearer.readings import Line, Target
from fod_ros.core.types import SECOND

# Beyond its own length, a fitting hides at most this much of the conductor, and a tied object this much, in m.
_SHADOW, _WRAP = 0.7, 0.21
_NEAR = 0.3
_OFF_THE_AXIS = 0.1
_NEST_STANDOFF = 0.3
_NEST_MEMORY = 3 * SECOND
_BEHIND_THE_START = 0.25
_SLOPE_MARGIN = 0.02


def stoppable_speed(room: float, deceleration: float, latency: float) -> float:
    """The speed from which it stops within `room`, if braking begins after `latency`."""
    return math.sqrt((deceleration * latency) ** 2 + 2 * deceleration * max(room, 0)) - deceleration * latency


def _hangs(target: Target) -> bool:
    """What sits around the conductor may be a fitting that the detector took for an object, and is not driven over."""
    return not target.ever_nest and math.hypot(*target.xyz[1:]) > _OFF_THE_AXIS


class Way:
    """Ahead, only conductor that has been seen is clear. Behind, only what the robot has itself ridden is."""

    def __init__(self, config: LineConfig, locator: Locator, nest: int) -> None:
        self._config, self._locator, self._nest = config, locator, nest
        self._nose, self._track = config.drive.nose, config.span.track
        self._passable = [each for each in config.span.fittings if each.can_be_passed]
        self._clear_to = self._ridden_to = -math.inf
        self.ends_at_a_nest = False

    def begin(self) -> None:
        self._ridden_to = -math.inf

    def hear(self, line: Line) -> None:
        here = self._locator.odometer + self._nose
        self._ridden_to = max(self._ridden_to, here)
        on_line = [each for each in line.targets.values() if each.distance <= self._config.cutter.tether]
        gaps = (start for start, end in line.gaps if end > self._ridden_to and not self._explained(start, end, on_line))
        nests = [
            each.xyz[0] - each.size / 2 - _NEST_STANDOFF
            for each in on_line
            if each.class_id == self._nest and each.xyz[0] > here and line.stamp - each.last_seen < _NEST_MEMORY
        ]
        self._clear_to = min((max(next(gaps), self._ridden_to), *nests))
        self.ends_at_a_nest = any(each <= self._clear_to + 2 * _NEST_STANDOFF for each in nests)

    def seen_clear(self) -> float:
        return self._clear_to - self._locator.odometer - self._nose

    def to_the_unlisted(self) -> float:
        """The x at which the conductor stops being seen, unless a listed barrier is the reason."""
        is_listed = self.seen_clear() > self.to_barrier(1) - _NEAR
        return math.inf if is_listed else self.seen_clear() + self._nose

    def ridden(self) -> float:
        return self._locator.place - self._config.span.start + _BEHIND_THE_START

    def to_barrier(self, direction: float) -> float:
        """To the nearest listed fitting that cannot be passed, or the span's end."""
        place = self._locator.place
        room = self._track[1] - place if direction > 0 else place - self._track[0]
        return room - self._nose - self._locator.doubt

    def fastest(self, room: float, direction: float, deceleration: float = math.inf) -> float:
        """With the least grip, on this slope, after the longest latency, and with the odometer at its worst."""
        drive, climb = self._config.drive, math.copysign(1, direction) * self._config.span.slope(self._locator.place)
        grip = GRAVITY * max(drive.grip + climb - _SLOPE_MARGIN, _SLOPE_MARGIN) / math.hypot(1, climb)
        return stoppable_speed(room * (1 - drive.slip), min(grip, deceleration), drive.latency)

    def _explained(self, start: float, end: float, on_line: list[Target]) -> bool:
        """Whether this is just the short stretch that a listed fitting or a soft object hides."""
        offset, doubt = self._locator.offset, self._locator.doubt
        hiders = [(each.at - offset, each.length + _SHADOW, doubt + _NEAR) for each in self._passable]
        hiders += [(each.xyz[0], _WRAP, each.sigma + _WRAP / 2) for each in on_line if _hangs(each)]
        return any(end - start <= most and start - error <= at <= end + error for at, most, error in hiders)
