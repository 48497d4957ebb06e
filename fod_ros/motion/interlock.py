"""The guard's rules for an arm and for a platform."""

import numpy as np

from fod_ros.core.events import Event
from fod_ros.core.machine import Joints, Odometry
from fod_ros.core.trajectory import Trajectory, knot_at
from fod_ros.core.types import SECOND
from fod_ros.motion.arm import HORIZON, LEAD, Arm
from fod_ros.motion.planning import braked

_SETTLE_KNOTS = 10
_START_TOLERANCE = 0.02
_STANDING = 0.02
_ZERO_SPEED_FOR = SECOND // 2
_ODOMETRY_JUMP = 0.05
_ODOMETRY_TURN = 0.1


class ArmInterlock:
    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._running: Trajectory | None = None
        self._stopping = True

    def objection(self, now: int, joints: Joints) -> str | None:
        if self._running and knot_at(now) < self._running.last + _SETTLE_KNOTS:
            return "The arm is still stopping. Try again in a second."
        # It may be moved by hand from here on.
        self._running = None
        problem = self._arm.breach(Trajectory.at_rest(0, joints.positions))
        return problem and f"As it stands, {problem}. Move the arm clear by hand."

    def watch(self, now: int, joints: Joints) -> Event | None:
        if self._running is None:
            return None
        knot = knot_at(joints.stamp)
        errors = np.abs(joints.positions - self._running.between(knot, knot + 1).positions).min(axis=0)
        if errors.max() <= self._arm.config.max_following_error:
            return None
        return Event(
            "arm_not_following", now, f"'{self._arm.joint_names[errors.argmax()]}' is off by {errors.max():.2f}."
        )

    def problem(self, now: int, trajectory: Trajectory, joints: Joints) -> str | None:
        knot = knot_at(now)
        if trajectory.first != knot or trajectory.last > knot + HORIZON or not trajectory.ends_at_rest:
            return "a trajectory must start now and end at rest within a second"
        start = Trajectory.at_rest(knot, trajectory.control[0])
        if not trajectory.agrees_with(self._running or start, knot, knot + LEAD):
            return "the trajectory does not continue the one that is running"
        if not self._running and not np.abs(trajectory.control[0] - joints.positions).max() <= _START_TOLERANCE:
            return "the trajectory does not start where the arm is"
        return self._arm.breach(trajectory)

    def sent(self, trajectory: Trajectory) -> None:
        # Joint states arrive late, so the recent past is kept to compare them with.
        past = (self._running or trajectory).between(trajectory.first - HORIZON, trajectory.first)
        self._running, self._stopping = past.followed_by(trajectory.control[3:]), False

    def stop(self, now: int, clock_is_sound: bool) -> Trajectory | None:
        """A braking trajectory, once. None where the running one is the safer way to rest."""
        running, knot, was_stopping = self._running, knot_at(now), self._stopping
        if not clock_is_sound:
            self._running = None
        self._stopping = True
        if was_stopping or running is None or not clock_is_sound:
            return None
        stop = braked(running.between(knot, knot + LEAD), self._arm.usable_limits)
        if stop.last >= running.last or self._arm.breach(stop):
            return None
        self._running = stop
        return stop


class PlatformInterlock:
    def __init__(self, max_speed: float) -> None:
        self._max_speed = max_speed
        self._driven_at: int | None = None
        self._previous: Odometry | None = None

    def objection(self, odometry: Odometry) -> str | None:
        self._previous = odometry
        return "The platform is moving. Stop it first." if abs(odometry.speed) > _STANDING else None

    def watch(self, now: int, odometry: Odometry) -> Event | None:
        previous, self._previous = self._previous or odometry, odometry
        elapsed = abs(odometry.stamp - previous.stamp) / SECOND
        moved = np.linalg.norm(odometry.pose[:3, 3] - previous.pose[:3, 3])
        turned = np.linalg.norm(odometry.pose[:3, 0] - previous.pose[:3, 0])
        if moved > _ODOMETRY_JUMP + 2 * self._max_speed * elapsed or turned > _ODOMETRY_TURN + elapsed:
            return Event("odometry_jumped", now, f"It moved {moved:.2f} m and {turned:.2f} rad in {elapsed:.3f} s.")
        return None

    def problem(self, speed: float) -> str | None:
        return None if 0 <= speed <= self._max_speed else f"the speed {speed} m/s is outside 0 to {self._max_speed}"

    def sent(self, now: int) -> None:
        self._driven_at = now

    def stop(self, now: int) -> float | None:
        """Zero for a moment, then silence, so that someone else can drive a disarmed platform."""
        if self._driven_at is None:
            return None
        if abs(now - self._driven_at) > _ZERO_SPEED_FOR:
            self._driven_at = None
        return 0.0
