"""Jerk-limited motion on the spline grid: braking, and moves that pass through given postures."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fod_ros.core.trajectory import KNOT_SECONDS, Trajectory
from fod_ros.core.types import Array

_REWEIGHTINGS = 8


@dataclass(frozen=True)
class Limits:
    lower: Array
    upper: Array
    velocity: Array
    acceleration: float
    jerk: float

    def scaled(self, share: float) -> "Limits":
        return Limits(self.lower, self.upper, self.velocity * share, self.acceleration * share, self.jerk * share)

    def kept(self, control: Array) -> Array:
        """Whether each joint keeps its position, velocity, acceleration and jerk limits, as 4 x joints."""
        rows = [((control >= self.lower) & (control <= self.upper)).all(axis=0)]
        for limit in (self.velocity, self.acceleration, self.jerk):
            control = (control[1:] - control[:-1]) / KNOT_SECONDS
            rows.append((np.abs(control) <= limit).all(axis=0))
        return np.array(rows)


def braked(trajectory: Trajectory, limits: Limits) -> Trajectory:
    """The trajectory, then the quickest stop that each joint can make."""
    most_change, most_bend = limits.jerk * KNOT_SECONDS**3, limits.acceleration * KNOT_SECONDS**2
    earlier, previous, position = trajectory.control[-3:]
    stride, bend = position - previous, position - 2 * previous + earlier
    points = []
    while stride.any() or bend.any():
        # The hardest braking from which easing off at full jerk ends at exactly zero speed.
        steps = np.floor((np.sqrt(1 + 8 * np.abs(stride) / most_change) - 1) / 2)
        wanted = -np.sign(stride) * (np.abs(stride) / (steps + 1) + most_change * steps / 2)
        bend = wanted.clip(-most_bend, most_bend).clip(bend - most_change, bend + most_change)
        stride = stride + bend
        position = position + stride
        points.append(position)
    return trajectory.followed_by(np.reshape(points, (-1, len(position))))


def move(start: Array, end: Array, knots: int, vias: Mapping[int, Array], limits: Limits) -> Array | None:
    """The `knots` control points that lead on from the three in `start` and finish with the three in `end`.

    `vias` are postures to pass, by knots from the start. None if that cannot be done within the limits.
    Each joint takes its least-squares jerk if that fits. Otherwise Lawson's reweighting evens the jerk out.
    """
    index = np.arange(knots + 3)[:, None]
    coasting = start[0] + index * (start[1] - start[0]) + index * (index - 1) / 2 * np.diff(start, 2, axis=0)
    # How much each knot's jerk moves the control points that have a target: the last three, then the vias.
    targets = np.array([knots, knots + 1, knots + 2, *(knot + 1 for knot in vias)])
    lag = (targets[:, None] - np.arange(knots) - 2).clip(0)
    response = lag * (lag + 1) / 2
    # Position, speed and acceleration at the end make better-conditioned equations than three positions.
    mix = np.array([[0, 0, 1], [0, -knots, knots], [knots**2, -2 * knots**2, knots**2]])
    rows = np.vstack((mix @ response[:3], response[3:]))
    wanted = np.vstack([mix @ (end - coasting[-3:]), *(posture - coasting[knot + 1] for knot, posture in vias.items())])

    freedom = np.ones((start.shape[1], 1, knots))
    for _ in range(_REWEIGHTINGS):
        weighted = rows * freedom
        jerks = (np.linalg.solve(weighted @ rows.T, wanted.T[..., None]) * weighted).sum(axis=1)
        control = np.vstack((start, coasting[3:] + jerks.cumsum(axis=1).cumsum(axis=1).cumsum(axis=1).T))
        control[-3:] = end
        unfit = ~limits.kept(control).all(axis=0)
        if not unfit.any():
            return np.asarray(control[3:])
        size = np.abs(jerks[unfit])
        freedom[unfit, 0] /= (size / (size.max(axis=1, keepdims=True) + 1e-30)).clip(0.3)
    return None
