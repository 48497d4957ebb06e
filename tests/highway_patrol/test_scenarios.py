"""The closed loop, through the command."""

import numpy as np
import pytest

from fod_ros import Detector
from fod_ros.core import resources
from fod_ros.suite.running import run_case
from fod_ros.suite.scenario_file import Overrides, read_cases

CASES = read_cases(resources.share() / "scenarios" / "highway_patrol", Overrides())


@pytest.mark.parametrize(
    "case",
    [pytest.param(c, id=c.name, marks=[pytest.mark.acceptance] * (c.config.sim.perception == "camera")) for c in CASES],
)
def test_the_suite_passes(case):
    assert run_case(case).misses == []


def test_a_recorded_patrol_replays_to_the_same_finds(fod):
    road = "sim.road={length: 20, objects_per_km: 150, stop: 0, vehicles: 1}"
    run = fod(
        "sim", "highway_patrol", "--seed", 1, "--set", road, "--set", "sim.navigation.outage=0", "--record", "bag"
    )
    replay = fod("replay", "bag", "--cell", "highway_patrol")
    assert (run["metrics"]["found"], replay["events"]["debris_found"]) == (3, 3)
    assert (replay["events"]["captured"], replay["problems"]) == (pytest.approx(run["metrics"]["captures"], abs=2), [])
    assert replay["metrics"]["position_rmse_m"] < 0.5


@pytest.mark.gazebo
def test_on_its_own_wheels_in_gazebo_the_patrol_finds_the_objects(fod):
    road = "sim.road={length: 40, objects_per_km: 250, stop: 0}"
    metrics = fod("sim", "highway_patrol", "--world", "gazebo", "--seed", 1, "--set", road)["metrics"]
    assert (metrics["objects"], metrics["false_records"]) == (10, 0)
    assert metrics["found_share"] >= 0.9
    assert metrics["capture_spacing_m"] == pytest.approx(2, abs=0.05)


@pytest.mark.acceptance
def test_ten_unseen_roads(fod):
    runs = [
        fod("sim", "highway_patrol", "--seed", seed, "--set", "capture.store_images=false") for seed in range(101, 111)
    ]

    def column(name):
        return np.array([run["metrics"][name] for run in runs])

    assert column("objects").min() >= 40
    assert column("found").sum() >= 0.95 * column("objects").sum()
    assert column("false_records").sum() <= 2
    assert column("duplicates").sum() <= 0.01 * column("found").sum()
    assert np.average(column("within_radius_share"), weights=column("found")) >= 0.95
    assert column("median_radius_m").max() < 3.5


@pytest.mark.acceptance
def test_roadnetv2_runs_in_this_cell(fod, tmp_path):
    fod(
        "data",
        "render",
        "highway_patrol",
        "--out",
        "made",
        "--count",
        12,
        "--set",
        "sim.road={length: 100, objects_per_km: 200}",
    )
    (tmp_path / "made/data.yaml").write_text("train: images\nval: images\nnames: [foreign_body, milepost]")
    settings = ("--set", "input_size=1280", "--set", "batch=1")
    model = fod("train", "--data", "made", "--recipe", "highway", "--steps", 2, *settings, "--threads", 1)["model"]
    run = fod(
        "sim",
        "highway_patrol",
        "--duration",
        4,
        "--set",
        f"detector.model={model}",
        "--set",
        "detector.confidence=0.001",
    )
    assert Detector(tmp_path / model).info.architecture == "roadnetv2"
    assert (run["fault"], run["metrics"]["captures"]) == (None, pytest.approx(10, abs=1))
