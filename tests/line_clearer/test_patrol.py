"""The controller, in closed loop with noisy truth."""

import line_trials
import pytest

from fod_ros.cells.line_clearer.readings import Approval
from fod_ros.core.guard import State
from fod_ros.core.machine import Odometry
from fod_ros.sim.faults import Fault

DAMPER_AT_25 = {"span__length": 30, "span__fittings": [{"kind": "damper", "at": 25}]}


def named(simulation, *names):
    return [each for each in simulation.events if each.name in names]


def run(simulation):
    outcome = simulation.run_and_settle()
    assert outcome.fault is None
    assert not any(outcome.score.violations.values())
    assert outcome.score.metrics["from_home_m"] < 0.15
    return outcome.score.metrics


def until(simulation, name):
    while not named(simulation, name):
        simulation.guard.arm(simulation.rig.now, simulation.rig.now)
        simulation.step()
        assert simulation.rig.seconds < 60
    return named(simulation, name)[-1]


def test_an_object_is_found_approved_cut_and_checked_in_that_order(simulate):
    simulation = simulate()
    assert run(simulation)["cleared_share"] == 1
    story = [each.name for each in simulation.events if "finding" in each.data]
    assert story == ["object_found", "approval_requested", "approval_given", "cut_started", "object_removed"]
    assert named(simulation, "object_removed")[0].data["place_m"] == pytest.approx(4.0, abs=0.07)
    assert named(simulation, "turned_back")[0].data["reason"] == "the span's end is reached"
    assert simulation.guard.state is State.DISARMED


@pytest.mark.parametrize(("needed", "cleared"), [(3, 1), (4, 0)])
def test_it_retries_twice_each_time_with_a_new_approval(simulate, needed, cleared):
    simulation = simulate(sim__span__placed=[{"kind": "trash", "at": 4, "cuts": needed}])
    metrics = run(simulation)
    assert (metrics["cuts"], metrics["cleared_share"]) == (3, cleared)
    assert len({each.data["code"] for each in named(simulation, "approval_given")}) == 3


@pytest.mark.parametrize(
    ("placed", "changes", "reason", "requests"),
    [
        ({"kind": "kite", "at": 5, "beside": True}, {}, "beside the line", 0),
        ({"kind": "nest", "at": 5}, {}, "nests are only reported", 0),
        ({"kind": "kite", "at": 9.9}, {}, "too near a fitting", 0),
        ({"kind": "kite", "at": 4}, {"sim__operator__refuses": 1}, "refused", 1),
        ({"kind": "kite", "at": 4}, {"sim__operator__answers": False, "approval__patience": 1}, "no approval", 3),
        ({"kind": "kite", "at": 5}, {"sim__span__unlisted": [5.3], "drive__blocked_after": 1}, "does not list", 0),
    ],
)
def test_what_may_not_be_cut_is_reported_and_left(simulate, placed, changes, reason, requests):
    simulation = simulate(sim__span__placed=[placed], **changes)
    assert run(simulation)["cuts"] == 0
    (left,) = named(simulation, "object_left")
    assert reason in left.data["reason"]
    assert len(named(simulation, "approval_requested")) == requests


def test_a_track_that_was_once_a_nest_is_never_cut(simulate):
    simulation = simulate(sim__span__placed=[{"kind": "nest", "at": 6}])
    thing = simulation.rig.scenario.line.things[0]
    until(simulation, "object_found")
    thing.kind = "kite"
    outcome = simulation.run()
    assert outcome.score.metrics["cuts"] == 0
    assert named(simulation, "object_left")[0].data["class"] == "nest"


def test_a_late_answer_is_void_and_the_request_is_made_again(simulate):
    simulation = simulate(sim__operator__late=1, approval__patience=2)
    assert run(simulation)["cleared_share"] == 1
    first, second = named(simulation, "approval_requested")
    assert named(simulation, "approval_void")[0].data["code"] == first.data["code"]
    assert named(simulation, "cut_started")[0].data["code"] == second.data["code"]


def test_an_approval_for_an_object_that_then_moves_is_void(simulate):
    simulation = simulate()
    until(simulation, "approval_given")
    simulation.rig.scenario.line.things[0].at += 0.27
    assert "object has moved" in until(simulation, "approval_void").data["reason"]
    assert not named(simulation, "cut_started")
    assert run(simulation)["cleared_share"] == 1


def test_an_object_that_the_check_missed_is_reopened_when_it_shows_again(simulate):
    simulation = simulate(sim__span__placed=[{"kind": "kite", "at": 4, "cuts": 2}])
    thing = simulation.rig.scenario.line.things[0]
    until(simulation, "cut_started")
    while thing.cuts == 2:
        simulation.step()
    thing.at += 100
    until(simulation, "object_removed")
    thing.at -= 100
    assert simulation.run().score.metrics["cleared_share"] == 1
    story = [each.name for each in named(simulation, "object_found", "object_removed", "cut_failed")]
    assert story == ["object_found", "object_removed", "cut_failed", "object_removed"]


def test_a_fitting_far_from_any_listed_one_ends_the_work(simulate):
    simulation = simulate(sim__span__placed=[{"kind": "kite", "at": 20}], **DAMPER_AT_25)
    until(simulation, "patrol_started")
    while (robot := simulation.rig.scenario.robot).place < 10:
        simulation.step()
    simulation.rig.scenario._bumps.append((robot.place + 1, robot.place + 1.1))
    assert simulation.run().score.metrics["cuts"] == 0
    assert [each.name for each in named(simulation, "fitting_unexpected", "turned_back")][:2] == [
        "fitting_unexpected",
        "turned_back",
    ]


def test_a_refusal_takes_an_approval_back(simulate):
    simulation = simulate()
    until(simulation, "approval_given")
    request, now = named(simulation, "approval_requested")[0].data, simulation.rig.now
    simulation.guard.receive(Approval.answering(request, now, False, "second thoughts"), now)
    assert "taken back" in until(simulation, "approval_void").data["reason"]
    assert not named(simulation, "cut_started")


@pytest.mark.parametrize("at", [25 - 0.35 - 0.065, 25 + 0.35 + 0.065])
def test_an_object_just_outside_a_keep_out_is_cut_after_the_fitting_has_fixed_the_odometry(simulate, at):
    simulation = simulate(sim__span__placed=[{"kind": "kite", "at": at}], **DAMPER_AT_25)
    assert run(simulation)["cleared_share"] == 1
    assert named(simulation, "position_fixed")[0].stamp < named(simulation, "cut_started")[0].stamp


def test_a_patrol_carries_on_after_a_stop_in_mid_cut_but_its_approval_does_not(simulate):
    simulation = simulate(faults := [])
    until(simulation, "cut_started")
    faults.append(Fault(kind="press_stop", at=simulation.rig.seconds + 0.1, lasts=0.5))
    assert simulation.run_and_settle().fault.name == "stop_circuit_open"
    simulation.guard.reset(simulation.rig.now)
    assert run(simulation)["cleared_share"] == 1
    assert [len(named(simulation, name)) for name in ("patrol_started", "object_found", "approval_given")] == [1, 1, 2]


def shift_odometer(simulation, by):
    def shifted(reading):
        if isinstance(reading, Odometry):
            reading.pose[0, 3] += by
        return reading

    simulation.link = lambda readings: list(map(shifted, readings))


def test_after_the_odometer_is_reset_it_only_goes_home(simulate):
    simulation = simulate(sim__span__placed=[{"kind": "kite", "at": 8}])
    until(simulation, "approval_requested")
    shift_odometer(simulation, -simulation.rig.scenario.robot.odometer)
    assert simulation.run_and_settle().fault.name == "odometry_jumped"
    simulation.guard.reset(simulation.rig.now)
    assert run(simulation)["cuts"] == 0
    assert "no longer known" in named(simulation, "turned_back")[0].data["reason"]


@pytest.mark.parametrize(
    ("changes", "odometer", "objection"),
    [({}, 7.0, "place is unknown"), ({"sim__span__charge": 0.1}, 0, "Charge it")],
)
def test_it_does_not_set_out_when_it_should_not(simulate, changes, odometer, objection):
    simulation = simulate(**changes)
    shift_odometer(simulation, odometer)
    with pytest.raises(ValueError, match=objection):
        simulation.run()


def test_a_cell_that_is_restarted_on_the_span_returns_if_told_to_trust_its_odometer(simulate):
    simulation = simulate(drive__resume=True)
    robot = simulation.rig.scenario.robot
    robot.place, robot.odometer = robot.place + 6, 6.0
    assert run(simulation)["cuts"] == 0


def check_trials(seeds):
    total, failed = line_trials.trials(seeds)
    print(dict(total))
    assert failed == {}
    assert total["faults_during_a_cut"] >= total["faults"] / 5
    assert total["runs_with_a_fault_during_a_cut"] >= len(seeds) / 5
    assert total["turned_back: the battery is at its reserve"] >= len(seeds) / 20
    assert total["cleared_objects"] >= len(seeds) / 2


def test_fifty_runs_with_random_faults_break_no_rule():
    check_trials(range(50))


@pytest.mark.acceptance
def test_a_thousand_runs_with_random_faults_break_no_rule():
    check_trials(range(2001, 3001))
