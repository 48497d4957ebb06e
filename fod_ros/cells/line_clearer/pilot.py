"""Drives to a place on the span, as fast as the way allows, and slowly over fittings and objects."""

import math
from collections.abc import Iterable

from fod_ros.cells.line_clearer.config import BRAKE_RELEASE, CUTTER, TOOL_POWER, LineConfig
from fod_ros.cells.line_clearer.locator import STILL
from fod_ros.cells.line_clearer.situation import Situation
from fod_ros.cells.line_clearer.way import stoppable_speed
from fod_ros.core.machine import Commands
from fod_ros.core.trajectory import KNOT_SECONDS

PARKED = Commands(None, 0.0, {BRAKE_RELEASE: False, CUTTER: False, TOOL_POWER: False})
_ROLLING = {**PARKED.outputs, BRAKE_RELEASE: True}
ARRIVED = 0.04
# From a command to the drive's answer, ordinarily, in s.
_LAG = 0.25
# Slower than this, in m/s, is not worth releasing the brake for.
_CRAWL = 0.08
# Where it stops for what it has not seen, that is still in the picture.
_SHORT_OF_THE_UNSEEN, _SHORT_OF_THE_UNRIDDEN = 0.3, 0.05


class Pilot:
    """After each step, `is_at_barrier` and `is_blocked` say what keeps it from going on, if anything does."""

    def __init__(self, config: LineConfig, situation: Situation) -> None:
        self._drive, self._now_is = config.drive, situation
        self._fittings = [(each.at, each.length / 2) for each in config.span.fittings if each.can_be_passed]
        self._speed = 0.0
        self.is_at_barrier = self.is_blocked = False

    def restart(self) -> None:
        self._speed = 0.0

    def toward(self, goal: float, objects: Iterable[tuple[float, float]]) -> Commands:
        """`objects` are places, each with its doubt, to go slowly over."""
        drive, here, way = self._drive, self._now_is.locator, self._now_is.way
        direction, distance = math.copysign(1, goal - here.place), abs(goal - here.place)
        to_barrier = way.fastest(way.to_barrier(direction) - drive.margin, direction, drive.acceleration)
        room = way.seen_clear() - _SHORT_OF_THE_UNSEEN if direction > 0 else way.ridden() - _SHORT_OF_THE_UNRIDDEN
        to_unseen = way.fastest(room, direction, drive.acceleration)
        self.is_at_barrier, self.is_blocked = to_barrier < _CRAWL, to_unseen < _CRAWL
        if self._speed * direction < 0 or here.speed * direction < -5 * STILL:
            return self.halt()
        wanted = min(drive.max_speed, to_barrier, to_unseen, self._slowed(direction, objects))
        if wanted < _CRAWL or distance < ARRIVED / 2:
            return self.halt()
        wanted = min(wanted, max(_CRAWL, stoppable_speed(distance, 0.8 * drive.acceleration, _LAG)))
        # The motor does not pull against the brake.
        faster = 0.0 if self._now_is.is_braked else abs(self._speed) + drive.acceleration * KNOT_SECONDS
        self._speed = direction * min(wanted, faster)
        return Commands(None, self._speed, _ROLLING)

    def halt(self) -> Commands:
        """The drive stops the robot, and then the brake holds it."""
        self._speed = 0.0
        is_rolling = abs(self._now_is.locator.speed) > 2 * STILL and not self._now_is.is_braked
        return Commands(None, 0.0, _ROLLING) if is_rolling else PARKED

    def _slowed(self, direction: float, objects: Iterable[tuple[float, float]]) -> float:
        drive, here = self._drive, self._now_is.locator
        place, reach, nearest = here.place, drive.nose + here.doubt, math.inf
        for at, half in (*self._fittings, *objects):
            if (ahead := (at - place) * direction) > -reach - half:
                nearest = min(nearest, ahead - reach - half)
        room = max(0.0, nearest - abs(here.speed) * _LAG)
        return math.sqrt(drive.passing_speed**2 + 1.6 * drive.acceleration * room)
