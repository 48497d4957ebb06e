import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from fod_ros.core.trajectory import Trajectory
from fod_ros.motion.planning import Limits, braked, move

LIMITS = Limits(np.full(3, -3.0), np.full(3, 3.0), np.full(3, np.pi), 10.0, 100.0)
REST = np.zeros((3, 3))


def curve(control):
    return BSpline((np.arange(len(control) + 4) - 3) * 0.02, control, 3), np.linspace(
        0, (len(control) - 3) * 0.02, 2000
    )


def assert_within_limits(control):
    spline, times = curve(control)
    for order, limit in enumerate((3, np.pi, 10, 100)):
        assert np.abs(spline(times, order)).max() <= limit * (1 + 1e-6)


def quickest(end, vias=lambda knots: {}):
    attempts = (move(REST, np.tile(end, (3, 1)), knots, vias(knots), LIMITS) for knots in range(12, 300))
    return np.vstack((REST, next(found for found in attempts if found is not None)))


postures = st.lists(st.floats(-1.5, 1.5), min_size=3, max_size=3).map(np.array)


@given(postures, postures)
def test_a_move_passes_its_via_and_keeps_every_limit_between_knots(via, end):
    control = quickest(end, lambda knots: {knots // 2: via})
    assert_within_limits(control)
    spline, times = curve(control)
    assert spline((len(control) - 3) // 2 * 0.02) == pytest.approx(via, abs=1e-3)
    assert spline(times[-1]) == pytest.approx(end)


def test_a_short_move_is_close_to_the_quickest_possible():
    fastest = (32 * 0.1 / 100) ** (1 / 3)
    assert fastest <= (len(quickest(np.array([0.1, 0, 0]))) - 3) * 0.02 <= 1.1 * fastest


def test_an_impossible_move_is_refused():
    assert move(REST, np.ones((3, 3)), 15, {}, LIMITS) is None
    assert move(REST, np.full((3, 3), 3.1), 200, {}, LIMITS) is None


@given(postures, st.floats(0, 1))
def test_braking_from_any_moment_keeps_the_limits_and_ends_at_rest(end, when):
    whole = Trajectory(0, quickest(end))
    cut = round(when * whole.last)
    stop = braked(whole.between(0, cut), LIMITS)
    assert stop.ends_at_rest
    assert_within_limits(stop.between(0, stop.last + 1).control)
    assert stop.last <= whole.last + 1


def test_braking_from_full_speed_takes_the_textbook_time():
    cruising = Trajectory(0, np.arange(3)[:, None] * np.array([3.0, 0, 0]) * 0.02)
    assert braked(cruising, LIMITS).last * 0.02 == pytest.approx(3 / 10 + 10 / 100, abs=0.021)
