"""The operator's approval that the guard holds, and all that must be true for it to count."""

import math
from collections.abc import Callable

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.locator import STILL, Locator
from fod_ros.cells.line_clearer.readings import Approval, Line
from fod_ros.core.types import SECOND, nanoseconds

# How far an object's track may drift, along the line and across it, before it counts as moved, in m.
_ALONG, _ACROSS = 0.15, 0.35
SEEN_LATELY = 3 * SECOND // 2
# An approval ends this much early, so that the blade is off by the time that it expires.
_SWITCHING_OFF = SECOND // 2
_CLOCKS_DIFFER = SECOND // 10


class Permit:
    """`conditions` each take the approval and the time, and give what is wrong with it."""

    def __init__(self, config: LineConfig, locator: Locator) -> None:
        self._config, self._locator = config, locator
        self.held: Approval | None = None
        self.line = Line()
        self._is_cutting = False
        self._spent: set[tuple[int, int]] = set()
        self._stopped_at = 0
        self.conditions: dict[str, Callable[[Approval, int], str | None]] = {
            "approval_unused": self._unused,
            "approval_in_time": self._in_time,
            "approval_unexpired": self._unexpired,
            "approval_since_arming": self._since_arming,
            "robot_unmoved": self._robot_unmoved,
            "object_unmoved": self._object_unmoved,
            "no_nest": self._no_nest,
        }

    def hear(self, answer: Approval) -> None:
        """A refusal also takes back an approval of the same request."""
        if not answer.approved:
            self._spent.add((answer.code, answer.asked))
        elif not self._is_cutting and (self.held is None or answer.asked > self.held.asked):
            self.held = answer

    def cutter_is(self, is_on: bool) -> None:
        if self.held and self._is_cutting and not is_on:
            self._spent.add((self.held.code, self.held.asked))
        self._is_cutting = is_on

    def stopped(self, now: int) -> None:
        self.cutter_is(False)
        self._stopped_at = now
        if self.held and self.held.asked > now:
            # The clock was set back, and it would shut out every new approval.
            self._spent.add((self.held.code, self.held.asked))
            self.held = None

    def problem(self, now: int) -> str | None:
        if (held := self.held) is None:
            return "there is no approval"
        return next(filter(None, (condition(held, now) for condition in self.conditions.values())), None)

    def _unused(self, held: Approval, now: int) -> str | None:
        return "the approval was used or taken back" if (held.code, held.asked) in self._spent else None

    def _in_time(self, held: Approval, now: int) -> str | None:
        is_late = held.stamp - held.asked > nanoseconds(self._config.approval.patience)
        return "the answer came after its request had lapsed" if is_late else None

    def _unexpired(self, held: Approval, now: int) -> str | None:
        lasts = nanoseconds(self._config.approval.lifetime) - _SWITCHING_OFF
        return None if -_CLOCKS_DIFFER <= now - held.stamp <= lasts else "the approval has expired"

    def _since_arming(self, held: Approval, now: int) -> str | None:
        return "the cell has stopped since the request" if held.asked <= self._stopped_at else None

    def _robot_unmoved(self, held: Approval, now: int) -> str | None:
        moved = self._locator.moved_at > held.asked or abs(self._locator.odometer - held.odometer) > 2 * STILL
        return "the robot has moved since the request" if moved else None

    def _object_unmoved(self, held: Approval, now: int) -> str | None:
        """Once the blade is on, the object is meant to move."""
        if self._is_cutting:
            return None
        target = self.line.targets.get(held.track)
        if target is None or self.line.stamp - target.last_seen > SEEN_LATELY:
            return "the object is no longer seen"
        moved = abs(target.xyz[0] - held.xyz[0]) > _ALONG or math.dist(target.xyz[1:], held.xyz[1:]) > _ACROSS
        return "the object has moved since the request" if moved else None

    def _no_nest(self, held: Approval, now: int) -> str | None:
        target = self.line.targets.get(held.track)
        return "the object has been classed as a nest" if target and target.ever_nest else None
