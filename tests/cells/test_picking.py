from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros import InputError
from fod_ros.cells.cotton_picker.schedule import keeping_speed, next_boll
from fod_ros.core.machine import Inputs
from fod_ros.core.types import Tracks


def names(outcome):
    return Counter(event.name for event in outcome.events)


def assert_clean_sweep(outcome):
    metrics = outcome.score.metrics
    assert metrics["picked_bolls"] == metrics["open_bolls"] == names(outcome)["boll_picked"]
    assert not any(outcome.score.violations.values())
    assert outcome.events[-1].name == "row_finished"


def test_a_sparse_row_is_picked_at_full_speed_by_leading_each_boll(with_truth):
    simulation = with_truth("sim.row.bolls_per_metre=2", "platform.row_length=2")
    outcome = simulation.run()
    assert_clean_sweep(outcome)
    assert np.median(outcome.score.plots[1].series["speed"][:, 1]) > 0.17


def test_the_platform_slows_so_that_a_dense_row_loses_no_boll(with_truth):
    outcome = with_truth("sim.row.bolls_per_metre=30", "platform.row_length=0.9").run()
    assert_clean_sweep(outcome)
    assert np.median(outcome.score.plots[1].series["speed"][:, 1]) < 0.06


@pytest.mark.parametrize(("name", "file"), [("ur5", "ur5_robot.urdf"), ("so101", "so101_new_calib.urdf")])
def test_other_arms_pick_by_configuration_alone(with_truth, shared_data, name, file):
    assert_clean_sweep(with_truth(f"arm.urdf={shared_data / 'urdf' / file}", file=f"cotton_picker_{name}").run())


def test_a_slow_arm_keeps_its_own_limits(with_truth):
    slow = "arm={max_velocity: 0.7, max_acceleration: 1.5, max_jerk: 8}"
    assert_clean_sweep(with_truth(slow, "sim.row.bolls_per_metre=6").run())


def test_a_miss_is_retried_once_and_then_left(with_truth):
    def misplace(reading, _):
        return replace(reading, xyz=reading.xyz + np.array((0, 0, 0.025))) if isinstance(reading, Tracks) else reading

    outcome = with_truth("sim.row.bolls_per_metre=5", bend=misplace).run()
    assert names(outcome) == {"armed": 1, "boll_missed": 3, "boll_abandoned": 3, "row_finished": 1}


def test_a_sensor_that_is_stuck_on_reports_no_picks(with_truth):
    def stick(reading, _):
        return (
            replace(reading, values={**reading.values, "boll_sensed": True}) if isinstance(reading, Inputs) else reading
        )

    assert names(with_truth("sim.row.bolls_per_metre=3", bend=stick).run())["boll_picked"] == 0


def test_a_boll_is_not_picked_again_under_a_new_id(with_truth):
    def renumber(reading, simulation):
        return (
            replace(reading, ids=reading.ids + 100 * int(simulation.rig.seconds))
            if isinstance(reading, Tracks)
            else reading
        )

    assert_clean_sweep(with_truth(bend=renumber).run())


def test_bolls_inside_a_keep_out_are_left_and_the_row_still_ends(with_truth):
    outcome = with_truth("arm.keep_out=[{low: [-3, 0.8, 0], high: [3, 2, 2]}]").run()
    counts = names(outcome)
    assert min(counts["boll_picked"], counts["boll_unreachable"], counts["row_finished"]) > 0
    assert not any(outcome.score.violations.values())


@pytest.mark.parametrize(
    ("change", "cause"),
    [("picker.workspace.high=[0.28, 1.5, 0.88]", "cannot reach"), ("picker.classes=[coton]", "'cotton'")],
)
def test_a_job_that_cannot_be_done_is_refused_at_start(cell, change, cause):
    with pytest.raises(InputError, match=cause):
        cell.machine(cell.configure(None, [change]), ["cotton"])


def test_the_order_clears_one_cluster_before_crossing_to_the_other():
    bolls = np.array([[0.00, 1.0, 0], [0.01, 0.5, 0], [0.02, 1.0, 0], [0.03, 0.5, 0]])
    assert next_boll(np.array([0, 0.5, 0]), bolls) == 1


@given(st.lists(st.floats(-0.4, 1.0), min_size=1, max_size=30), st.floats(0.5, 3))
def test_at_the_keeping_speed_every_boll_is_still_in_reach_when_its_turn_ends(along, cycle):
    speed = keeping_speed(np.array(along), -0.4, cycle, 0.15)
    assert all(x - speed * cycle * turn >= -0.4 for turn, x in enumerate(sorted(along), start=1))
