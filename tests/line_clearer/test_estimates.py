"""Stopping distances, the place on the span, and the tool's strokes."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros.cells.line_clearer.locator import Locator
from fod_ros.cells.line_clearer.readings import Line
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.cells.line_clearer.tool import Tool
from fod_ros.cells.line_clearer.way import Way
from fod_ros.core.machine import Inputs, Odometry
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import SECOND


@pytest.fixture(scope="module")
def config(clearer):
    return clearer.configure()


@pytest.fixture(scope="module")
def tool(config):
    return Tool(config)


def odometry(stamp, x, speed=0.0):
    return Odometry(stamp, from_rpy((x, 0, 0), (0, 0, 0)), speed)


def test_the_span_hangs_by_its_sag_and_its_slope_is_that_of_its_curve(config):
    line = TrueLine(config, 0)
    assert line.point(0)[2] - line.point(100)[2] == pytest.approx(5, abs=0.02)
    for place in (0, 60, 199):
        run, _, rise = line.point(place + 0.001) - line.point(place)
        assert math.hypot(run, rise) == pytest.approx(0.001, rel=1e-4)
        assert config.span.slope(place) == pytest.approx(rise / run, abs=1e-4)


@given(room=st.floats(0, 4), place=st.floats(5, 195), direction=st.sampled_from((-1, 1)))
def test_from_its_fastest_speed_a_skidding_robot_stops_within_its_room(config, room, place, direction):
    locator = Locator(config)
    locator.offset = place
    speed = Way(config, locator, 0).fastest(room, direction)
    travelled = speed * config.drive.latency
    while speed > 0:
        angle = math.atan(direction * config.span.slope(place + direction * travelled))
        speed -= 9.81 * (config.drive.grip * math.cos(angle) + math.sin(angle)) * 0.002
        travelled += max(speed, 0) * 0.002
    assert 0.85 * room - 0.01 <= travelled <= room * (1 - config.drive.slip) + 1e-9


@pytest.mark.parametrize(
    ("gaps", "clear_to"),
    [
        (((-math.inf, math.inf),), 0.35),
        (((4.0, math.inf),), 4.0),
        (((1.4, 1.7), (4.0, math.inf)), 4.0),
        (((2.6, 2.7), (4.0, math.inf)), 2.6),
        (((1.4, 2.6), (4.0, math.inf)), 1.4),
    ],
)
def test_only_the_shadow_of_a_listed_fitting_is_driven_into_unseen(config, gaps, clear_to):
    way = Way(config, Locator(config), 0)
    way.hear(Line(SECOND, gaps=gaps))
    assert way.seen_clear() == pytest.approx(clear_to - 0.35)


@given(scale=st.floats(-0.014, 0.014), start=st.floats(-0.04, 0.04), held_up=st.integers(0, 12))
def test_the_true_place_is_within_the_doubt_even_when_the_fitting_sensor_is_held_up(config, scale, start, held_up):
    locator, high_for = Locator(config), 0
    for step in range(300):
        stamp, driven = SECOND + step * SECOND // 50, step * 0.008
        truth = 1 + start + driven
        locator.hear_odometry(odometry(stamp, driven * (1 + scale), 0.4))
        high_for = high_for + 1 if abs(truth + 0.25 - 2.5) <= 0.05 else 0
        locator.hear_inputs(Inputs(stamp, {"fitting_sensed": high_for > held_up}))
        assert abs(locator.place - truth) <= locator.doubt
    assert held_up or (locator.fixes == 1 and locator.doubt < 0.035)


@given(goal=st.tuples(st.floats(0.62, 1.55), st.floats(-0.1, 0.1), st.floats(-0.3, 0)), speed=st.floats(0.1, 1))
def test_strokes_reach_their_goal_within_the_limits_and_each_rests_within_a_second(tool, goal, speed):
    posture, has_arrived = np.zeros(3), False
    while not has_arrived:
        stroke, has_arrived = tool.stroke(100, posture, goal, speed)
        assert stroke.ends_at_rest
        assert stroke.last - stroke.first <= 50
        assert tool.arm.breach(stroke) is None
        assert np.abs(stroke.velocities).max() <= speed + 1e-9
        posture = stroke.control[-1]
    assert tool.arm.kinematics.tool(posture)[0] == pytest.approx(goal, abs=1e-6)
