"""The scene against its description, and the whole cell in lockstep."""

import json

import cv2
import numpy as np
import onnx
import pytest
import yourdfpy
from scipy.spatial import cKDTree

from fod_ros.cells.gangue_sorter.config import GatesConfig
from fod_ros.cells.gangue_sorter.simulated.bank import Bank
from fod_ros.cells.gangue_sorter.simulated.config import DriveConfig, FeedConfig
from fod_ros.cells.gangue_sorter.simulated.drive import Drive
from fod_ros.cells.gangue_sorter.simulated.feed import lay_feed
from fod_ros.cells.gangue_sorter.simulated.scorer import best_threshold
from fod_ros.core import resources
from fod_ros.core.guard import State
from fod_ros.suite.running import run_case
from fod_ros.suite.scenario_file import Overrides, case_of_cell, read_cases

SCENARIOS = resources.share() / "scenarios" / "gangue_sorter"
SEEDS = range(101, 111)


def outline(feed, row):
    pose = feed.poses(np.array([row]), 0)[0]
    corners = feed.stones.corners[feed.stone_ids[row]] @ pose[:3, :3].T + pose[:3, 3]
    return cv2.convexHull((1000 * (corners[:, :2] - feed.xy[row])).astype(np.float32))


def test_the_default_feed_is_as_described():
    feed = lay_feed(FeedConfig(), 2.0, 1.0, 0.0, np.random.default_rng(0))
    lengths, axes = feed.stones.axes[feed.stone_ids, 0], feed.stones.axes
    assert (len(feed), feed.class_ids.mean(), np.ptp(feed.xy[:, 0])) == pytest.approx((3000, 0.3, 120), rel=0.01)
    assert feed.masses.sum() / 60 * 3.6 == pytest.approx(150, rel=0.04)
    # From the integral of the length to the power -1.6.
    assert np.percentile(lengths, (0, 50, 100)) == pytest.approx((0.025, 0.0566, 0.3), rel=0.02)
    assert (axes / axes[:, :1]).mean(axis=0) == pytest.approx((1, 0.8, 0.6), abs=0.01)
    assert max(-feed.low[:, 1].min(), feed.high[:, 1].max()) <= 0.5
    outlines, touching = [outline(feed, row) for row in range(len(feed))], set()
    for first, second in cKDTree(feed.xy).query_pairs(0.31):
        shift = (1000 * (feed.xy[second] - feed.xy[first])).astype(np.float32)
        assert cv2.intersectConvexConvex(outlines[first], outlines[second] + shift)[0] < 1
        if cv2.intersectConvexConvex(outlines[first], outlines[second] + shift * (1 - 3 / np.hypot(*shift)))[0] > 0:
            touching |= {first, second}
    assert len(touching) / len(feed) == pytest.approx(0.2, abs=0.03)


def test_the_scorer_covers_what_a_drawing_of_the_air_covers_and_sees_broken_limits():
    random, config = np.random.default_rng(0), GatesConfig(max_burst=0.2, max_duty=0.1)
    feed, drive = lay_feed(FeedConfig(seconds=1), 2.0, 1.0, -1.0, random), Drive(DriveConfig(), 6, random)
    bank, drive.started_at, air = Bank(config, 0, drive, random), 0.0, np.zeros((1020, 4000), np.uint8)
    for gate in range(136):
        for on in np.arange(1, 6, 0.1) + random.uniform(0, 0.04, 50):
            bank.turn_on(gate, on, np.nan, works=True)
            bank.turn_off(gate, on + 0.04, was_cut=False)
            front, back = (1000 * (1.2 - drive.at(time)[0]) + 4000 for time in (on + 0.003, on + 0.044))
            air[round(7.5 * gate) : round(7.5 * gate + 7.5), max(0, round(back)) : max(0, round(front))] = 1
    covers = bank.covers(feed, bank.blasts(9))
    for row in range(len(feed)):
        corners = outline(feed, row) + 1000 * feed.xy[row] + (3999.5, 509.5)
        drawn = cv2.fillConvexPoly(np.zeros_like(air), (16 * corners).round().astype(np.int32), 1, shift=4)
        # The drawing's edges are good to a millimetre or two.
        assert covers[row] == pytest.approx(cv2.mean(air, drawn)[0], abs=0.01 + 0.0015 / feed.reach[row].mean() / 2)
    assert 0.2 < covers.mean() < 0.6
    bank.turn_on(0, 8, np.nan, works=True)
    bank.turn_off(0, 8.004, was_cut=False)
    assert bank.violations(bank.blasts(9)) == {"short_pulse": 1, "over_duty": 136}


def test_the_best_threshold_is_found_either_way_round():
    greys, is_gangue = np.array((1, 2, 3, 4, 5, 6, np.nan)), np.array((0, 0, 1, 0, 1, 1, 0), bool)
    assert best_threshold(greys, is_gangue) == best_threshold(-greys, is_gangue) == pytest.approx(5 / 6)


def test_the_urdf_has_the_camera_and_the_gates_where_they_are_set(sorter, tmp_path):
    config = sorter.configure("gangue_sorter_flaps", ["gates.centre=0.02"])
    (tmp_path / "r.urdf").write_text(sorter.machine(config, ("coal", "gangue")).description)
    robot = yourdfpy.URDF.load(tmp_path / "r.urdf", load_meshes=False)
    assert robot.get_transform(config.camera.frame, "conveyor") == pytest.approx(config.camera.mount.pose)
    assert robot.get_transform("flap_7", "conveyor")[:2, 3] == pytest.approx((1.2, 0.4575))


@pytest.mark.parametrize("case", read_cases(SCENARIOS, Overrides()), ids=lambda case: case.name)
def test_each_shipped_scenario_passes(case):
    assert run_case(case).misses == []


def test_swapping_the_models_class_names_fails_the_suite(tmp_path):
    model = onnx.load(resources.find("coal", "models", ".onnx").with_name("coal.int8.onnx"))
    (entry,) = (each for each in model.metadata_props if each.key == "fod_ros")
    entry.value = json.dumps({**json.loads(entry.value), "classes": ["gangue", "coal"]})
    onnx.save(model, tmp_path / "swapped.onnx")
    changes = [f"detector.model={tmp_path / 'swapped.onnx'}", "sim.feed.seconds=0.6", "sim.drive.stop_at=null"]
    result = run_case(read_cases(SCENARIOS / "short_feed.yaml", Overrides(assignments=changes))[0])
    assert {"gangue_removed", "coal_lost"} <= {miss.split()[0] for miss in result.misses}


@pytest.mark.parametrize("at", [1.9, 2.01, 2.13])
@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "lose_link", "link": "controller"},
        {"kind": "freeze", "sensor": "camera"},
        {"kind": "freeze", "sensor": "encoder"},
        {"kind": "lose_link", "link": "plc"},
        {"kind": "delay_link", "link": "plc", "ms": 250},
    ],
    ids=lambda fault: "-".join(map(str, fault.values())),
)
def test_outputs_are_off_within_200_ms_and_stay_off_until_reset(lockstep, fault, at):
    changes = "sim.feed={seconds: 3, gangue_share: 0.9}", "sim.drive.stop_at=null"
    simulation = lockstep(*changes, faults=[{"at": at, "lasts": 0.3, **fault}])
    guard, rig, bank = simulation.guard, simulation.rig, simulation.rig.scenario.bank
    assert simulation.run().fault
    while rig.seconds < 3:
        simulation.step()
        assert guard.arm(rig.now, rig.now)
    before = bank.blasts(rig.seconds)
    assert at - 0.05 < before[:, 2].max() <= at + 0.2
    guard.reset(rig.now)
    simulation.step()
    assert len(bank.blasts(rig.seconds)) == len(before)
    guard.arm(rig.now, rig.now)
    while rig.seconds < 4:
        simulation.step()
    assert (guard.state, len(bank.blasts(rig.seconds)) > len(before)) == (State.ARMED, True)
    metrics = rig.scenario.score(rig.seconds).metrics
    assert (metrics["decided_twice"], metrics["pulses_within_4mm"]) == (0, 1)


def test_a_time_offset_that_is_not_configured_shows_in_the_pulses(lockstep):
    metrics = lockstep("sim.optics.stamp_delay_ms=5", "sim.drive={stop_at: null, drift: 0}").run().score.metrics
    assert metrics["pulses_within_4mm"] == metrics["pulses_on_time"] == 0
    assert metrics["pulse_error_p99_m"] == pytest.approx(0.011, abs=0.0015)


def test_700_small_lumps_a_second_are_sorted(lockstep):
    outcome = lockstep("sim.feed={rate: 700, seconds: 1.5, length: [0.025, 0.05]}").run()
    assert outcome.fault is None and not any(outcome.score.violations.values())
    metrics = outcome.score.metrics
    assert metrics["gangue_removed_by_count"] > 0.98 and metrics["coal_lost_by_count"] < 0.02
    assert metrics["pulses_within_4mm"] > 0.99


def test_a_recorded_run_replays_to_the_same_pulses_and_its_journal_is_reported(fod):
    run = fod("sim", "gangue_sorter", "--set=sim.feed.seconds=0.6", "--set=sim.drive.stop_at=null", "--record", "bag")
    assert 0.5 < run["metrics"]["grey_threshold_accuracy"] < 0.9
    replayed = fod("replay", "bag", "--cell", "gangue_sorter")
    assert (replayed["differing_steps"], replayed["problems"]) == (0, [])
    assert replayed["metrics"]["position_rmse_m"] < 0.02
    total = fod("report", run["journal"])["total"]
    assert total["lumps"] == replayed["events"]["lump"] == pytest.approx(30, abs=1)
    assert total["tonnes"] == pytest.approx(run["metrics"]["tonnes_per_hour"] * 0.6 / 3600, rel=0.25)


@pytest.mark.gazebo
def test_flaps_knock_the_gangue_down_in_gazebo():
    result = run_case(read_cases(SCENARIOS / "flaps.yaml", Overrides("gazebo"))[0])
    assert result.misses == []
    assert result.outcome.score.metrics["lumps"] == 20


@pytest.mark.acceptance
@pytest.mark.gazebo
def test_flaps_remove_nine_tenths_of_the_gangue_in_gazebo_on_ten_seeds():
    removed = []
    for seed in SEEDS:
        score = run_case(read_cases(SCENARIOS / "flaps.yaml", Overrides("gazebo", seed))[0]).outcome.score
        print(seed, score.metrics["gangue_removed"], score.metrics["coal_lost"], flush=True)
        assert not any(score.violations.values())
        removed.append(score.metrics["gangue_removed"])
    assert np.mean(removed) >= 0.9


def ten_seeds(config=None, *changes):
    results = [
        run_case(case_of_cell("gangue_sorter", Overrides("mujoco", seed, None, config, changes))) for seed in SEEDS
    ]
    assert [result.misses for result in results] == [[]] * len(results)
    table = {key: [result.outcome.score.metrics[key] for result in results] for key in results[0].outcome.score.metrics}
    table = {key: np.array(values) for key, values in table.items() if None not in values}
    print(
        config, changes, *(f"{k}: {v.mean():.4f} ({v.min():.4f} to {v.max():.4f})" for k, v in table.items()), sep="\n"
    )
    return {key: values.mean() for key, values in table.items()}


@pytest.mark.acceptance
def test_nozzles_meet_their_targets_on_ten_seeds():
    means = ten_seeds()
    assert means["gangue_removed"] >= 0.98 and means["coal_lost"] <= 0.005
    assert means["gangue_removed_by_count"] >= 0.95 and means["coal_lost_by_count"] <= 0.02


@pytest.mark.acceptance
def test_flaps_do_as_well_as_with_the_truth_on_ten_seeds():
    given = ten_seeds("gangue_sorter_flaps", "sim.perception=truth", "sim.optics.box_noise=0")
    seen = ten_seeds("gangue_sorter_flaps")
    for key in ("gangue_removed", "coal_lost", "gangue_removed_by_count", "coal_lost_by_count"):
        assert seen[key] == pytest.approx(given[key], abs=0.01)
