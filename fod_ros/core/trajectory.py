"""Joint trajectories as uniform cubic B-splines on one shared time grid.

Such a spline stays within the hull of its control points, and its derivatives within the hull of their
differences, so limits can be checked along its whole length exactly. Two splines that share three control points
join with continuous acceleration, and the quintics that ros2_control draws between knots reproduce it exactly.
"""

from dataclasses import dataclass

import numpy as np

from fod_ros.core.types import SECOND, Array

KNOT = SECOND // 50
KNOT_SECONDS = KNOT / SECOND


def knot_at(time: int) -> int:
    return time // KNOT


@dataclass(frozen=True)
class Trajectory:
    """Knot k is at time k * KNOT. `control` has a row for each knot from `first` on, and one more at each end."""

    first: int
    control: Array

    @classmethod
    def at_rest(cls, knot: int, positions: Array) -> "Trajectory":
        return cls(knot, np.tile(positions, (3, 1)))

    @property
    def last(self) -> int:
        return self.first + len(self.control) - 3

    @property
    def positions(self) -> Array:
        return np.asarray((self.control[:-2] + 4 * self.control[1:-1] + self.control[2:]) / 6)

    @property
    def velocities(self) -> Array:
        return np.asarray((self.control[2:] - self.control[:-2]) / (2 * KNOT_SECONDS))

    @property
    def accelerations(self) -> Array:
        return np.asarray(np.diff(self.control, 2, axis=0) / KNOT_SECONDS**2)

    @property
    def ends_at_rest(self) -> bool:
        return bool((self.control[-3:] == self.control[-1]).all())

    def between(self, first: int, last: int) -> "Trajectory":
        """That span of knots. Beyond either end, the arm is where the trajectory leaves it."""
        rows = np.arange(first, last + 3) - self.first
        return Trajectory(first, self.control[rows.clip(0, len(self.control) - 1)])

    def followed_by(self, control: Array) -> "Trajectory":
        return Trajectory(self.first, np.vstack((self.control, control)))

    def agrees_with(self, other: "Trajectory", first: int, last: int) -> bool:
        return bool(np.array_equal(self.between(first, last).control, other.between(first, last).control))


@dataclass(frozen=True)
class Waypoints:
    """What a JointTrajectory message holds, with absolute times."""

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    is_stamped: bool = True

    @classmethod
    def of(cls, trajectory: Trajectory) -> "Waypoints":
        times = np.arange(trajectory.first, trajectory.last + 1) * KNOT
        return cls(times, trajectory.positions, trajectory.velocities, trajectory.accelerations)
