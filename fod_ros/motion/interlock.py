"""The guard's rules for an arm and for a platform."""

from collections import deque

import numpy as np

from fod_ros.core.events import Event
from fod_ros.core.machine import Joints, Odometry
from fod_ros.core.trajectory import KNOT, KNOT_SECONDS, Trajectory, knot_at
from fod_ros.core.types import SECOND
from fod_ros.motion.arm import HORIZON, LEAD, Arm
from fod_ros.motion.planning import braked

_SETTLE_KNOTS = 10
_START_TOLERANCE = 0.02
_STANDING = 0.02
_ZERO_SPEED_FOR = SECOND // 2
_STILL = 0.005
# The platform's shortfall is summed over about this long, in s; it may be this much, in m, plus this long's travel.
_SHORTFALL_MEMORY = 3.0
_SHORTFALL_ALLOWED = 0.05
_DRIVE_LAG = 0.3


class ArmInterlock:
    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._running: Trajectory | None = None
        self._stopping = True
        self._astray = False
        self._recent: deque[Joints] = deque(maxlen=2)
        self._last_moved: Joints | None = None

    def hear(self, joints: Joints) -> None:
        if not self._recent or abs(joints.stamp - self._recent[-1].stamp) >= KNOT // 2:
            self._recent.append(joints)
        moved = self._last_moved
        if moved is None or joints.stamp < moved.stamp or np.abs(joints.positions - moved.positions).max() > _STILL:
            self._last_moved = joints

    def objection(self, now: int, joints: Joints) -> str | None:
        if self._running and knot_at(now) < self._running.last + _SETTLE_KNOTS:
            return "The arm is still stopping. Try again in a second."
        if knot_at(joints.stamp - (self._last_moved or joints).stamp) < _SETTLE_KNOTS:
            return "The arm is moving. Let it come to rest."
        # It may be moved by hand from here on.
        self._running, self._astray = None, False
        problem = self._arm.breach(Trajectory.at_rest(0, joints.positions))
        return problem and f"As it stands, {problem}. Move the arm clear by hand."

    def watch(self, now: int, joints: Joints) -> Event | None:
        if self._running is None:
            return None
        knot = knot_at(joints.stamp)
        errors = np.abs(joints.positions - self._running.between(knot, knot + 1).positions).min(axis=0)
        if errors.max() <= self._arm.config.max_following_error:
            return None
        self._astray = True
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
        if self._astray:
            self._astray, self._running = False, self._stop_where_it_is(knot)
            return self._running
        stop = braked(running.between(knot, knot + LEAD), self._arm.usable_limits)
        if stop.last >= running.last or self._arm.breach(stop):
            return None
        self._running = stop
        return stop

    def _stop_where_it_is(self, knot: int) -> Trajectory:
        """Braking from the commanded state would push a blocked arm further, and make it leap when freed."""
        earlier, latest, limits = self._recent[0], self._recent[-1], self._arm.usable_limits
        velocity = (latest.positions - earlier.positions) * SECOND / max(latest.stamp - earlier.stamp, KNOT // 2)
        stride = velocity.clip(-limits.velocity, limits.velocity) * KNOT_SECONDS
        stop = braked(Trajectory(knot, latest.positions + np.arange(-1, 2)[:, None] * stride), limits)
        stop = Trajectory.at_rest(knot, latest.positions) if self._arm.breach(stop) else stop
        return stop.between(knot, max(stop.last, knot + LEAD))


class PlatformInterlock:
    def __init__(self, max_speed: float) -> None:
        self._max_speed = max_speed
        self._driven_at: int | None = None
        self._previous: Odometry | None = None
        self._commanded = self._shortfall = 0.0

    def objection(self, odometry: Odometry) -> str | None:
        self._previous, self._commanded, self._shortfall = odometry, 0.0, 0.0
        return "The platform is moving. Stop it first." if abs(odometry.speed) > _STANDING else None

    def watch(self, now: int, odometry: Odometry) -> Event | None:
        previous, self._previous = self._previous or odometry, odometry
        elapsed = max(0, odometry.stamp - previous.stamp) / SECOND
        driven = odometry.advance_from(previous)
        self._shortfall = self._shortfall * np.exp(-elapsed / _SHORTFALL_MEMORY) + self._commanded * elapsed - driven
        if abs(self._shortfall) <= _SHORTFALL_ALLOWED + _DRIVE_LAG * self._max_speed:
            return None
        side = "behind" if self._shortfall > 0 else "ahead of"
        return Event(
            "platform_not_following", now, f"Its odometry is {abs(self._shortfall):.2f} m {side} its commands."
        )

    def problem(self, speed: float) -> str | None:
        return None if 0 <= speed <= self._max_speed else f"the speed {speed} m/s is outside 0 to {self._max_speed}"

    def sent(self, now: int, speed: float) -> None:
        self._driven_at, self._commanded = now, speed

    def stop(self, now: int) -> float | None:
        """Zero for a moment, then silence, so that someone else can drive a disarmed platform."""
        if self._driven_at is None:
            return None
        if abs(now - self._driven_at) > _ZERO_SPEED_FOR:
            self._driven_at = None
        return 0.0
