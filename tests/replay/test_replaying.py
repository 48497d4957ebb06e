import json
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from fod_ros.nodes.messages import message_class
from fod_ros.replay.bag import Bag
from fod_ros.replay.writing import BagWriter

ROW = ("--set", "platform.row_length=0.7", "--set", "sim.camera.rate=20")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A simulated run's bag, and what the simulator said of it."""
    folder = tmp_path_factory.mktemp("recorded")
    command = [
        Path(sys.executable).with_name("fod"),
        "sim",
        "cotton_picker",
        "--duration",
        "5",
        "--record",
        "bag",
        *ROW,
    ]
    done = subprocess.run([*command, "--json"], cwd=folder, capture_output=True, check=True)
    return folder / "bag", json.loads(done.stdout)


def messages(bag, topic):
    """By Foxglove's own reader, through the file's index, and ROS's own deserialiser."""
    with next(bag.glob("*.mcap")).open("rb") as file:
        found = make_reader(file, validate_crcs=True).iter_messages([topic])
        return [deserialize_message(message.data, message_class(schema.name)) for schema, _, message in found]


def copy_without(source, target, *endings, frames=10**6):
    with Bag(source) as bag:
        writer = BagWriter(target, "")
        for record in bag.records([topic for topic in bag.kinds if not topic.endswith(endings)]):
            writer.write_serialised(record.topic, bag.kinds[record.topic], record.time, record.data, False)
            if not (frames := frames - record.topic.endswith("/color/image_raw")):
                break
        writer.close()
    return target


def test_a_recorded_run_replays_to_the_same_commands_and_the_same_score(fod, tmp_path, recorded):
    bag, run = recorded
    result = fod("replay", bag, "--cell", "cotton_picker", "--record", "out", "--video", "boxes.mp4")
    assert (result["differing_steps"], result["problems"]) == (0, [])
    assert result["events"]["boll_picked"] == run["metrics"]["picked_bolls"] > 0
    for topic in ("joint_trajectory_controller/joint_trajectory", "cmd_vel", "io/outputs", "targets"):
        assert messages(tmp_path / "out", f"/replay/{topic}") == messages(bag, f"/sim/{topic}") != []
    assert result["metrics"]["position_rmse_m"] == pytest.approx(run["metrics"]["position_rmse_m"])
    assert result["metrics"]["ap50"] > 0.8
    assert messages(tmp_path / "out", "/replay/targets/markers")[-1].markers[0].points
    assert cv2.VideoCapture(str(tmp_path / "boxes.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == result["frames"]
    with Reader(bag) as reader:
        assert all(topic.startswith("/sim/") for topic in reader.topics)
    assert "Timeline" in (tmp_path / result["report"]).read_text()


def test_a_worse_configuration_exits_with_one_and_changes_the_commands(fod, tmp_path, recorded):
    bag = copy_without(recorded[0], tmp_path / "short", frames=50)
    (tmp_path / "good.yaml").write_text("platform: {row_length: 0.7}")
    (tmp_path / "knocked.yaml").write_text("platform: {row_length: 0.7}\ncamera: {mount: {xyz: [0.43, 0.1, 0.65]}}")
    both = ("--config", "good.yaml", "--config", "knocked.yaml")
    result = fod("replay", bag, "--cell", "cotton_picker", *both, status=1)
    assert result["runs"]["good.yaml"]["differing_steps"] == 0 < result["differing_steps"]
    assert result["metrics"]["position_rmse_m"] == pytest.approx(0.01, abs=0.003)
    assert "position_rmse_m" in result["regressions"][0]


def test_frames_go_out_to_be_labelled_and_their_labels_score_the_model(fod, tmp_path, recorded):
    bag = copy_without(recorded[0], tmp_path / "plain", "detections", "targets", "steps", frames=21)
    detect = ("replay", bag, "--model", "cotton")
    assert fod(*detect, "--export", "frames", "--export-format", "yolo")["metrics"] == {}
    agreed = fod(*detect, "--labels", "frames", "--report", "before")
    assert (agreed["scored_frames"], agreed["metrics"]["recall"], agreed["metrics"]["precision"]) == (3, 1, 1)
    assert fod(*detect, "--labels", "frames", "--baseline", "before/results.json")["regressions"] == []
    with next((tmp_path / "frames/labels/all").glob("fod_render_frame_000010_*.txt")).open("a") as corrected:
        corrected.write("0 0.5 0.05 0.02 0.02\n0 0.2 0.05 0.02 0.02\n")
    result = fod(*detect, "--labels", "frames", "--baseline", "before/results.json", status=1)
    assert "Frame 10, at" in (tmp_path / result["report"]).read_text()


def test_a_bag_without_our_steps_runs_the_cell_the_same_each_time(fod, tmp_path, recorded):
    bag = copy_without(recorded[0], tmp_path / "theirs", "steps", "configuration", frames=40)
    first, second = (fod("replay", bag, "--cell", "cotton_picker", "--record", name) for name in "ab")
    assert first["differing_steps"] is None
    assert first["events"] == second["events"]
    assert messages(tmp_path / "a", "/replay/cmd_vel") == messages(tmp_path / "b", "/replay/cmd_vel")
    assert max(each.twist.linear.x for each in messages(tmp_path / "a", "/replay/cmd_vel")) > 0


@pytest.mark.parametrize(
    ("lost", "more", "cause", "has_tracks"),
    [
        (("joint_states",), (), "no joint_states", True),
        (("camera_info",), (), "CameraInfo", False),
        (("aligned_depth_to_color/image_raw",), (), "depth image", False),
        (("tf_static",), ("--set", "camera.mount=null"), "No transform links", False),
    ],
)
def test_a_bag_that_lacks_something_gives_the_rest_and_says_what(
    fod, tmp_path, recorded, lost, more, cause, has_tracks
):
    result = fod(
        "replay", copy_without(recorded[0], tmp_path / "part", *lost, frames=15), "--cell", "cotton_picker", *more
    )
    assert (result["frames"], result["detections"] > 0, result["tracks"] > 0) == (15, True, has_tracks)
    assert cause in " ".join(result["problems"])


def test_replay_needs_no_ros(tmp_path, recorded):
    copy_without(recorded[0], tmp_path / "short", frames=9)
    script = """
import sys
sys.modules.update(dict.fromkeys(("rclpy", "sensor_msgs", "std_msgs", "builtin_interfaces", "fod_ros.msg", "mujoco")))
from fod_ros.cli.app import main
sys.argv = ["fod", "replay", "short", "--cell", "cotton_picker", "--record", "out"]
main()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(messages(tmp_path / "out", "/replay/detections")) == 9
