"""Whatever fails, and whenever, the machine comes to rest inside its limits with the suction off."""

from dataclasses import replace

import numpy as np
import pytest

from fod_ros.core.guard import State
from fod_ros.core.machine import Inputs, Joints, Odometry
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Tracks

FAULTS = {
    "stale_tracks": (Tracks, lambda reading: None),
    "stale_joints": (Joints, lambda reading: None),
    "stale_odometry": (Odometry, lambda reading: None),
    "stale_inputs": (Inputs, lambda reading: None),
    "stop_circuit_open": (Inputs, lambda reading: replace(reading, values={"stop_circuit_closed": False})),
    "odometry_jumped": (
        Odometry,
        lambda reading: replace(reading, pose=from_rpy((-1, 0, 0), (0, 0, 0)) @ reading.pose),
    ),
}


def assert_comes_to_rest(simulation, advance, seconds):
    rig, scenario = simulation.rig, simulation.rig.scenario
    until = rig.seconds + seconds
    while rig.seconds < until:
        advance()
    posture = scenario.arm.reference.copy()
    while rig.seconds < until + 0.5:
        advance()
        assert scenario.arm.reference == pytest.approx(posture, abs=1e-9)
        assert scenario.platform.speed == 0
        assert not scenario.outputs.is_on("suction", rig.now)
    assert not any(scenario.score(rig.seconds).violations.values())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_during_picking_stops_the_machine(with_truth, fault):
    (kind, spoil), moment = FAULTS[fault], 1.5 + 0.19 * list(FAULTS).index(fault)

    def bend(reading, simulation):
        return spoil(reading) if isinstance(reading, kind) and simulation.rig.seconds > moment else reading

    simulation = with_truth(bend=bend)
    assert simulation.run().fault.name == fault
    assert simulation.rig.seconds < moment + 0.53
    assert_comes_to_rest(simulation, simulation.step, 0.75)


@pytest.mark.parametrize("moment", np.linspace(1.2, 2.3, 6))
def test_any_command_is_safe_as_the_last_of_a_controller_that_dies(with_truth, moment):
    simulation = with_truth()
    simulation.run(moment)
    assert simulation.rig.scenario.platform.speed > 0
    assert_comes_to_rest(simulation, simulation.rig.advance, 1.01)


def test_disarming_and_arming_at_random_never_breaks_a_limit_or_picks_twice(with_truth):
    simulation, random = with_truth(), np.random.default_rng(0)
    while not any(event.name == "row_finished" for event in simulation.events):
        outcome = simulation.run(simulation.rig.seconds + random.uniform(0.3, 2.5))
        assert outcome.fault is None
        assert simulation.rig.seconds < 120
        simulation.guard.disarm(simulation.rig.now)
        assert_comes_to_rest(simulation, simulation.step, 1.0)
    assert outcome.score.metrics["picked_bolls"] >= 6


def test_a_controller_that_stalls_resumes_without_a_jerk(with_truth):
    simulation = with_truth()
    for moment in (0.9, 2.0, 3.3, 4.7):
        simulation.run(moment)
        for _ in range(48):
            simulation._deliver(simulation.rig.advance())
    outcome = simulation.run()
    assert outcome.fault is None
    assert outcome.score.metrics["picked_bolls"] == 9
    assert not any(outcome.score.violations.values())


def test_hardware_does_not_arm_on_the_example_mount_or_a_model_from_simulation(cell, detector):
    def objection(changes, **facts):
        guard, _ = cell.guarded(cell.configure(None, changes), detector.info.model_copy(update=facts), simulated=False)
        assert guard.state is State.DISARMED
        return guard.objection(0, 0)

    measured = ["camera.mount={xyz: [0.421, 0.098, 0.652], rpy: [-1.56, 0, 0.01]}"]
    assert "camera.mount" in objection([])
    assert "only in simulation" in objection(measured, simulated_only=True)
    assert "Nothing has arrived" in objection(measured)


@pytest.mark.parametrize("scale", [0, -1, 3])
def test_a_dead_reversed_or_racing_odometry_stops_the_platform_within_a_short_way(with_truth, scale):
    def bend(reading, _):
        if not isinstance(reading, Odometry):
            return reading
        return Odometry(reading.stamp, from_rpy((scale * reading.pose[0, 3], 0, 0), (0, 0, 0)), scale * reading.speed)

    simulation = with_truth("sim.row.start=3", bend=bend)
    assert simulation.run().fault.name == "platform_not_following"
    assert_comes_to_rest(simulation, simulation.step, 0.75)
    assert simulation.rig.scenario.platform.x < 0.25


def test_a_blocked_arm_is_not_pushed_further(with_truth):
    simulation = with_truth()
    simulation.run(1.0)
    arm = simulation.rig.scenario.arm
    arm._max_velocity = 0
    assert simulation.run().fault.name == "arm_not_following"
    for _ in range(3):
        simulation.step()
    assert arm.reference == pytest.approx(arm.positions, abs=1e-6)


def test_a_row_ends_at_its_length_though_the_platform_was_driven_by_hand_meanwhile(with_truth):
    simulation = with_truth("sim.row.start=9", "platform={row_length: 2, max_speed: 0.6}")
    platform, rig = simulation.rig.scenario.platform, simulation.rig
    simulation.run(2.0)
    simulation.guard.disarm(rig.now)
    assert_comes_to_rest(simulation, simulation.step, 1.0)
    while platform.x < 1.0:
        rig.command("speed", 0.3)
        simulation.step()
    assert_comes_to_rest(simulation, simulation.step, 1.0)
    assert simulation.run().events[-1].name == "row_finished"
    assert platform.x == pytest.approx(2.0, abs=0.02)
    assert platform.speed < 0.01
