import numpy as np
import pytest
from scipy.interpolate import BSpline

from fod_ros.core.trajectory import Trajectory


def test_waypoints_are_those_of_scipys_spline():
    control = np.random.default_rng(0).normal(size=(9, 2))
    trajectory, reference = Trajectory(100, control), BSpline((np.arange(13) + 97) * 0.02, control, 3)
    times = np.arange(100, trajectory.last + 1) * 0.02
    for order, values in enumerate((trajectory.positions, trajectory.velocities, trajectory.accelerations)):
        assert values == pytest.approx(reference(times, order))


def test_past_its_end_a_trajectory_holds_its_last_posture():
    trajectory = Trajectory(0, np.array([[0.0], [1], [2], [2], [2]]))
    assert trajectory.between(7, 9).positions.tolist() == [[2], [2], [2]]
