"""Scenario files, as a user writes and runs them."""

import os
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from fod_ros import Camera, InputError
from fod_ros.cells import cell_names
from fod_ros.core.machine import Joints
from fod_ros.core.types import Frame
from fod_ros.sim.faults import Fault, Parts, Timeline
from fod_ros.sim.sensors import knocked
from fod_ros.suite.running import check_cases
from fod_ros.suite.scenario_file import Overrides, read_cases

SHIPPED = Path(__file__).resolve().parents[2] / "scenarios"
MS = 1_000_000


def test_the_pickers_suite_passes(fod):
    result = fod("sim", "cotton_picker", "--suite")
    assert result["passed"] == len(list((SHIPPED / "cotton_picker").glob("*.yaml")))
    assert result["runs"][0]["metrics"]["picked_bolls"] is not None


@pytest.mark.parametrize("name", cell_names())
def test_every_cell_ships_a_valid_suite(name):
    for world in ("mujoco", "gazebo"):
        check_cases(cases := read_cases(SHIPPED / name, Overrides(world)))
        assert {case.scenario.cell for case in cases} == {name}


def test_a_miss_gives_junit_a_page_a_bag_and_the_command_that_repeats_it(fod, tmp_path):
    folder = tmp_path / "my suite"
    (folder / "more").mkdir(parents=True)
    (folder / "mine.yaml").write_text("sim: {camera: {width: 320, height: 240, rate: 10}}")
    head = "cell: cotton_picker\nduration: 0.6\n"
    (folder / "fine.yml").write_text(head + "config: mine.yaml\nlimits: {distance_m: {max: 1}}")
    (folder / "elsewhere.yaml").write_text(head + "worlds: gazebo")
    (folder / "more" / "far.yaml").write_text(
        head + "about: <b>x</b>\nconfig: ../mine.yaml\nseeds: 4\nlimits: {distance_m: {min: 9}}"
    )
    result = fod("sim", folder, "--report", "out", status=1)
    assert (result["passed"], result["failed"], result["skipped"]) == (1, 1, 1)
    (miss,) = (run for run in result["runs"] if run["misses"])
    assert fod(*shlex.split(miss["command"])[1:], status=1)["runs"][0]["metrics"] == miss["metrics"]
    assert fod("replay", miss["bag"], "--cell", "cotton_picker")["differing_steps"] == 0
    assert len(list(tmp_path.glob("out/**/bag"))) == 1

    suite = ElementTree.parse(tmp_path / "out" / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["3", "1", "0", "1"]
    failure = suite.find("testcase[@name='more/far[seed 4]']/failure")
    assert "below 9" in failure.get("message")
    assert miss["command"] in failure.text
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;x" in page
    assert (tmp_path / "out" / page.split('href="')[1].split('"')[0]).is_file()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("limit: {}", "unknown key 'limit'. Did you mean 'limits'"),
        ("limits: {picked: {min: 1}}", "limits: .* no 'picked'.*picked_share"),
        ("limits: {picked_share: {least: 1}}", "limits.picked_share.least.*max, min"),
        ("limits: {picked_share: 0.9}", "limits.picked_share.*min"),
        ("set: {platform.row_lenght: 1}", "set: unknown key 'platform.row_lenght'. Did you mean 'row_length'"),
        ("faults: [{at: 1, kind: freez}]", "faults.0: .*Did you mean 'freeze'"),
        ("faults: [{at: 1, kind: freeze}]", "faults.0: freeze needs 'sensor'"),
        ("faults: [{at: 1, kind: freeze, sensor: lidar}]", "faults.0.sensor: .*camera, inputs, joints, odometry"),
        ("faults: [{at: 1, kind: press_stop, ms: 3}]", "takes no 'ms'"),
        ("faults: [{at: 9, kind: press_stop}]\nduration: 3", "faults.0.at: 9 s is after"),
        ("ends_in: stale_camera", "ends_in: .*stale_tracks"),
        ("worlds: [webots]", "worlds: .*gazebo, mujoco"),
        ("seeds: [1, -2]", "seeds.1"),
        ("model: missing.onnx", "no file .*missing.onnx"),
        ("format_version: 2", "format_version"),
    ],
)
def test_a_mistake_is_named_with_its_key_and_the_choices(tmp_path, text, said):
    (tmp_path / "case.yaml").write_text(f"cell: cotton_picker\n{text}")
    with pytest.raises(InputError, match=f"case.yaml.*{said}"):
        check_cases(read_cases(tmp_path, Overrides()))


def test_a_scenario_that_proves_nothing_is_a_miss(fod, tmp_path):
    head = "cell: cotton_picker\nset: {sim.perception: truth, platform.row_length: 0.1, sim.row.start: 5}\n"
    (tmp_path / "late.yaml").write_text(head + "faults: {at: 500, kind: press_stop}")
    (tmp_path / "unmeasured.yaml").write_text(head + "limits: {picked_share: {min: 0}}")
    late, unmeasured = fod("sim", ".", "--jobs", 1, status=1)["runs"]
    assert "before faults.0 was due" in late["misses"][0]
    assert unmeasured["misses"] == ["picked_share could not be measured."]


def test_a_missing_gazebo_is_named(fod, tmp_path):
    without = os.environ | {"FOD_GAZEBO": str(tmp_path)}
    assert "make gazebo" in fod("sim", "cotton_picker", "--world", "gazebo", status=2, env=without)["error"]


def test_a_delayed_link_keeps_its_order_and_a_frozen_sensor_its_last_value():
    faults = [
        Fault(kind="delay_link", link="arm", at=0.02, lasts=0.02, ms=50),
        Fault(kind="freeze", sensor="joints", at=0.1),
    ]
    timeline, arrivals = Timeline(faults, Parts(links={"arm": ["joints"]})), []
    for ms in range(0, 120, 10):
        timeline.advance(now := (1000 + ms) * MS)
        arrivals += [(ms, each.stamp // MS - 1000, each.positions) for each in timeline.carry(now, [Joints(now, ms)])]
    assert [arrived for arrived, _, _ in arrivals] == [0, 10, 70, 80, 80, 80, 80, 80, 80, 90, 100, 110]
    assert [stamp for _, stamp, _ in arrivals] == list(range(0, 120, 10))
    assert [value for _, _, value in arrivals[-3:]] == [90, 90, 90]


def test_a_knocked_camera_sees_a_wall_shifted_and_slanted():
    camera, picture = Camera(201, 101, np.array([[100.0, 0, 100], [0, 100, 50], [0, 0, 1]])), np.zeros((101, 201, 3))
    picture[50, 120] = 255
    turned = knocked(
        Frame(0, picture.astype(np.uint8), np.ones((101, 201), np.float32)), camera, (0, np.arctan(0.2), 0)
    )
    assert turned.colour[50, :, 0].argmax() == 100
    assert turned.depth[50, 100] == pytest.approx(np.hypot(1, 0.2))
