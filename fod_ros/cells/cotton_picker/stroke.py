"""One pick as one unbroken motion: back off, cross over, approach, ride along with the boll, and retreat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from fod_ros.cells.cotton_picker.config import PickerConfig
from fod_ros.core.errors import InputError
from fod_ros.core.trajectory import KNOT_SECONDS, Trajectory
from fod_ros.core.types import Array
from fod_ros.motion.arm import Arm
from fod_ros.motion.planning import Limits, move

# The boll's near surface in the base frame, at a knot.
Course = Callable[[int], Array]

_USUAL_KNOTS = 40
_FEWEST_KNOTS = 12
_MOST_KNOTS = 2000
# The approach begins this share of the move before its end, and the backing off ends as far after its start.
_STANDOFF_SHARE = 0.31
# What is left of the limits is for correcting the aim on the way.
_PLANNING_SHARE = 0.95


@dataclass(frozen=True)
class Stroke:
    """Times are knots. `aim` is where the nozzle will be on arrival."""

    plan: Trajectory
    backed_off: dict[int, Array]
    approach: int
    arrival: int
    departure: int
    aim: Array


@dataclass(frozen=True)
class _Contact:
    """Joints at the boll at one knot, how they change per knot, and their offset to the standoff."""

    knot: int
    joints: Array
    drift: Array
    back: Array

    def at(self, knots: Array | int) -> Array:
        return np.asarray(self.joints + np.multiply.outer(knots - self.knot, self.drift))


class StrokePlanner:
    def __init__(self, config: PickerConfig, arm: Arm) -> None:
        self._config, self._arm = config, arm
        self._direction = np.array(config.approach) / np.linalg.norm(config.approach)
        self._dwell = round(config.dwell / KNOT_SECONDS) or 1
        self._limits = arm.usable_limits.scaled(_PLANNING_SHARE)
        corners = product(*zip(config.workspace.low, config.workspace.high, strict=True))
        self.long_stroke_seconds = max(self._seconds_to(np.array(corner)) for corner in corners)

    def _seconds_to(self, corner: Array) -> float:
        """From home to the end of the dwell, with no regard to keep-outs."""
        start, contact = Trajectory.at_rest(0, self._arm.home), self._contact(lambda _: corner, 0)
        found = contact and _quickest(partial(self._attempt, start, contact, None), _FEWEST_KNOTS, _USUAL_KNOTS)
        if not isinstance(found, np.ndarray):
            raise InputError(
                f"The nozzle cannot reach the corner {corner.tolist()} of picker.workspace within picker.max_tilt. "
                "Shrink the workspace, or check arm.mount, arm.home and arm.tool_axis."
            )
        return (len(found) + self._dwell) * KNOT_SECONDS

    def _attempt(self, committed: Trajectory, contact: _Contact, leaving: Array | None, knots: int) -> Array | None:
        backed_off, approach = self._timing(committed.last, knots, leaving)
        return self._move_in(committed, contact, committed.last + knots, backed_off, approach, self._limits)

    def plan(self, committed: Trajectory, course: Course, leaving: Array | None) -> Stroke | None:
        """The quickest safe stroke. `leaving` is the standoff posture of a boll that the nozzle is at."""
        start = committed.last
        knots = _USUAL_KNOTS
        # Where the boll will be depends on how long the move takes, so the first answer is refined once.
        for fewest in (_FEWEST_KNOTS, None):
            contact = self._contact(course, start + knots)
            if contact is None:
                return None
            found = _quickest(partial(self._attempt, committed, contact, leaving), fewest or knots, knots)
            if found is None:
                return None
            knots = len(found)
        assert contact is not None and found is not None
        return self._finish(committed.followed_by(found), contact, *self._timing(start, knots, leaving))

    def re_aim(self, committed: Trajectory, course: Course, stroke: Stroke) -> Stroke | None:
        """The same stroke on the same timing, to where the boll is now expected."""
        contact = self._contact(course, stroke.arrival)
        if contact is None:
            return None
        found = self._move_in(
            committed, contact, stroke.arrival, stroke.backed_off, stroke.approach, self._arm.usable_limits
        )
        return (
            None
            if found is None
            else self._finish(committed.followed_by(found), contact, stroke.backed_off, stroke.approach)
        )

    def rest_at(self, trajectory: Trajectory, joints: Array) -> Trajectory | None:
        end = np.tile(joints, (3, 1))
        found = _quickest(lambda count: move(trajectory.control[-3:], end, count, {}, self._limits), _FEWEST_KNOTS, 20)
        plan = None if found is None else trajectory.followed_by(found)
        return None if plan is None or self._arm.breach(plan) else plan

    @staticmethod
    def _timing(start: int, knots: int, leaving: Array | None) -> tuple[dict[int, Array], int]:
        standoff = round(knots * _STANDOFF_SHARE)
        return {} if leaving is None else {start + standoff: leaving}, start + knots - standoff

    def _contact(self, course: Course, knot: int) -> _Contact | None:
        kinematics, boll = self._arm.kinematics, course(knot)
        joints = kinematics.reach(boll, self._direction, self._arm.home)
        if joints is None:
            return None
        pointing = kinematics.tool(joints)[1]
        later = kinematics.reach(course(knot + self._dwell), self._direction, self._arm.home, joints)
        back = kinematics.reach(boll - self._config.standoff * pointing, self._direction, self._arm.home, joints)
        if later is None or back is None or pointing @ self._direction < np.cos(self._config.max_tilt):
            return None
        return _Contact(knot, joints, (later - joints) / self._dwell, back - joints)

    @staticmethod
    def _move_in(
        committed: Trajectory,
        contact: _Contact,
        arrival: int,
        backed_off: dict[int, Array],
        approach: int,
        limits: Limits,
    ) -> Array | None:
        start, postures = committed.last, {**backed_off, approach: contact.at(approach) + contact.back}
        vias = {knot - start: posture for knot, posture in postures.items() if knot > start + 3}
        return move(committed.control[-3:], contact.at(arrival + np.arange(-1, 2)), arrival - start, vias, limits)

    def _finish(
        self, arriving: Trajectory, contact: _Contact, backed_off: dict[int, Array], approach: int
    ) -> Stroke | None:
        arrival, departure = arriving.last, arriving.last + self._dwell
        riding = arriving.followed_by(contact.at(np.arange(arrival, departure) + 2))
        plan = self.rest_at(riding, contact.at(departure + round(_USUAL_KNOTS * _STANDOFF_SHARE)) + contact.back)
        aim = self._arm.kinematics.tool(contact.at(arrival))[0]
        return Stroke(plan, backed_off, approach, arrival, departure, aim) if plan else None


def _quickest(attempt: Callable[[int], Array | None], fewest: int, guess: int) -> Array | None:
    """The result of the attempt with the fewest knots that succeeds, by bisection."""
    failed, stride = fewest - 1, 2
    while (best := attempt(guess)) is None:
        if guess >= _MOST_KNOTS:
            return None
        failed, guess = guess, min(guess + stride, _MOST_KNOTS)
        stride *= 3
    while len(best) - failed > 1:
        middle = (len(best) + failed) // 2
        found = attempt(middle)
        best, failed = (best, middle) if found is None else (found, failed)
    return best
