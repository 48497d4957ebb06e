"""Stereo on rendered pictures, and whole runs with the real detector."""

import json
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from fod_ros.cells.line_clearer.config import CLASSES
from fod_ros.cells.line_clearer.localiser import LineLocaliser
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.cells.line_clearer.simulated.scenery import Scenery
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.machine import Odometry
from fod_ros.core.types import SECOND
from fod_ros.journal.store import Journal, read_journal, read_photos
from fod_ros.perception.views import StereoView
from fod_ros.reports.line_clearer import write_report
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.sensors import NoisyCamera

PLACE = 100.0


@pytest.fixture
def look(clearer):
    """The line after three frames from mid-span, with true boxes. `pitch` tilts the robot without its knowledge."""

    def line_seen(placed=(), unlisted=(), pitch=0.0, change=lambda view: view):
        scene = json.dumps({"placed": placed, "unlisted": unlisted, "wind": 0})
        config = clearer.configure(None, [f"sim.span={scene}"])
        line, localiser = TrueLine(config, 1), LineLocaliser(config, CLASSES)
        scenery, camera = Scenery(config, line, 1), NoisyCamera(config.sim.camera, np.random.default_rng(0))
        base, tilt = line.pose(PLACE), np.eye(4)
        tilt[:3, :3] = cv2.Rodrigues(np.array((0, pitch, 0.0)))[0]
        tilt[2, 3] = 0.25 * pitch
        with closing(MujocoWorld(scenery.scene)) as world:
            world.place_robot(base @ tilt, {})
            scenery.pose(world, PLACE, 0)
            exact = world.look()
        boxes = scenery.labels(base @ tilt @ scenery.scene.camera_pose, 0, exact)
        for stamp in range(SECOND, 2 * SECOND, SECOND // 3)[:3]:
            frame = camera.capture(exact)
            localiser.hear(Odometry(stamp, np.eye(4), 0))
            view = change(StereoView(frame.colour, frame.right, *scenery.scene.cameras))
            seen = localiser.update(replace(boxes, stamp=stamp, frame_id=config.camera.frame), view)
        return seen

    return line_seen


@pytest.mark.parametrize(("kind", "ahead"), [("kite", 1.25), ("balloon", 1.25), ("trash", 1.25), ("kite", 3.0)])
def test_an_object_is_placed_along_the_line_though_the_ground_fills_much_of_its_box(look, kind, ahead):
    (target,) = look([{"kind": kind, "at": PLACE + ahead}]).targets.values()
    assert target.xyz[0] == pytest.approx(ahead, abs=0.02 + 0.03 * ahead)
    assert target.xyz[2] < -0.15
    assert target.distance < 0.25


def test_an_object_on_the_next_wire_is_placed_beside_the_line(look):
    (target,) = look([{"kind": "balloon", "at": PLACE + 3.5, "beside": True}]).targets.values()
    assert target.distance > 0.8


def test_the_conductor_is_clear_as_far_as_it_is_seen_and_no_farther(look):
    assert look().gaps[0][0] > 4
    assert look(unlisted=[PLACE + 2.1]).gaps[0][0] == pytest.approx(2.0, abs=0.21)


@pytest.mark.parametrize("pitch", [0, 0.012, -0.012])
def test_stereo_measures_how_the_conductor_leaves_the_line_of_the_wheels(look, pitch):
    assert look(pitch=pitch).conductor.up == pytest.approx(pitch, abs=0.003)


def test_nothing_is_clear_when_one_camera_sees_something_else(look):
    line = look(change=lambda view: replace(view, right=view.right[:, ::-1].copy()))
    assert not line.conductor.is_known
    assert line.gaps[0][0] < 0.7


def test_a_distorting_lens_gives_the_same_place(look):
    def distorted(view):
        cameras = [replace(each, distortion=(-0.2, 0.05, 0, 0, 0)) for each in (view.camera, view.right_camera)]
        pixels = np.mgrid[: view.camera.height, : view.camera.width][::-1].reshape(2, -1).T.astype(float)
        sources = view.camera.project(cameras[0].rays(pixels)).reshape(*view.image.shape[:2], 2).astype(np.float32)
        images = [cv2.remap(each, sources, None, cv2.INTER_LINEAR) for each in (view.image, view.right)]
        return StereoView(*images, *cameras)

    line = look([{"kind": "kite", "at": PLACE + 1.5}], change=distorted)
    assert line.xyz[0, 0] == pytest.approx(1.5, abs=0.07)
    assert line.gaps[-1][0] > 4


def test_a_frozen_right_camera_is_refused(look):
    first = []

    def frozen(view):
        first.append(view.right)
        return replace(view, right=first[0])

    with pytest.raises(InputError, match="very same"):
        look(change=frozen)


def test_a_run_leaves_a_bag_that_replays_and_a_journal_with_photos(fod, one_kite, tmp_path):
    settings = "--config", one_kite, "--set", "sim.perception=camera"
    run = fod("sim", "line_clearer", *settings, "--duration", 16, "--record", "bag")
    assert (run["metrics"]["cleared_share"], run["violations"]) == (1, 0)
    replayed = fod("replay", "bag", "--cell", "line_clearer")
    assert replayed["differing_steps"] == 0
    assert replayed["events"]["object_removed"] == 1

    journal = tmp_path / run["journal"]
    (removal,) = read_journal(journal, ["object_removed"])
    photos = read_photos(journal, removal.number)
    before, after = (cv2.imdecode(np.frombuffer(photos[name], np.uint8), 1) for name in ("before", "after"))
    assert (cv2.absdiff(before, after).max(axis=2) > 60).sum() > 1500
    report = fod("report", journal)
    (finding,) = report["patrols"][0]["findings"]
    assert (finding["class"], finding["outcome"], finding["cuts"]) == ("kite", "removed", 1)
    assert finding["approved_by"] == ["the scripted operator"]
    assert (tmp_path / report["report"]).read_text().count("data:image/jpeg") == 2


def test_names_stay_text_in_the_report(clearer, tmp_path):
    span = clearer.configure(None, ["span.name=<b>North</b>"]).span.model_dump(mode="json")
    with closing(Journal(tmp_path / "journal.sqlite", "line_clearer")) as journal:
        journal.record(Event("patrol_started", 1, data=span))
    assert write_report(tmp_path / "journal.sqlite", tmp_path)["patrols"][0]["came_home"] is False
    assert "&lt;b&gt;North" in (tmp_path / "report.html").read_text()


def test_the_shipped_scenarios_pass(fod):
    summary = fod("sim", "line_clearer", "--suite", "--jobs", 1)
    assert (summary["failed"], summary["skipped"]) == (0, 0)


def test_the_model_finds_the_objects_in_real_photos(fod, shared_data):
    assert fod("eval", "--model", "powerline", "--data", shared_data / "powerline")["metrics"]["ap50"] >= 0.70


@pytest.mark.gazebo
def test_in_gazebo_it_rides_on_its_own_wheels_and_cuts(fod, one_kite):
    settings = "--config", one_kite, "--set", "sim.perception=camera", "--duration", 12
    run = fod("sim", "line_clearer", "--world", "gazebo", *settings)
    assert (run["metrics"]["cleared_share"], run["violations"]) == (1, 0)
    assert run["metrics"]["farthest_m"] == pytest.approx(2.75, abs=0.15)


@pytest.mark.acceptance
def test_ten_seeds(fod):
    runs = [fod("sim", "line_clearer", "--seed", seed) for seed in range(101, 111)]
    total = {key: sum(each["metrics"][key] for each in runs) for key in runs[0]["metrics"] if "objects" in key}
    print(total)
    assert total["found_objects"] >= 0.98 * total["objects_on_line"]
    assert total["cleared_objects"] >= 0.98 * total["eligible_objects"]
    assert not any(each["violations"] for each in runs)
