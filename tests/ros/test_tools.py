"""Recording, the doctor, live calibration and the RealSense node, each as real processes."""

import json
import subprocess
import sys
import time
from pathlib import Path

import boards
import numpy as np
import pytest
import realsenses
from geometry_msgs.msg import Twist
from sensor_msgs.msg import CameraInfo, Image, JointState

from fod_ros import Camera, locate_by_depth, msg
from fod_ros.core.machine import Joints
from fod_ros.nodes.graph import Graph
from fod_ros.nodes.messages import outgoing
from fod_ros.wire import incoming
from fod_ros.wire.images import decode_depth


def run_beside(bench, folder, arguments, each):
    """Runs a command while the bench keeps publishing, and gives its JSON."""
    command = [Path(sys.executable).with_name("fod"), *arguments, "--json"]
    process = bench.processes["command"] = subprocess.Popen(
        command, env=bench.environment, cwd=folder, stdout=subprocess.PIPE
    )
    bench.until(lambda: process.poll() is not None, each)
    return json.loads(process.stdout.read())


def test_a_cell_recorded_through_its_nodes_replays_to_the_same_commands(bench, fod, tmp_path):
    small = ("platform.row_length=1", "sim.camera.rate=15")
    bench.start(Graph("cotton_picker", assignments=small, record=str(tmp_path / "bag")))
    bench.until(lambda: int(bench.value("/sim/simulator", "picked_bolls") or 0) >= 1)
    checks = {each["name"]: each for each in run_beside(bench, tmp_path, ["doctor"], lambda: None)["checks"]}
    assert "Hz" in checks["/sim/controller: /sim/joint_states"]["message"]
    assert checks["detector"]["status"] != "error"
    bench.processes["simulator"].terminate()
    # Three seconds of silence is time enough for the recorder to catch up.
    bench.until(lambda: "Nothing publishes" in bench.value("/sim/controller: /sim/odom", "message"))
    bench.processes["recorder"].terminate()
    assert bench.processes["recorder"].wait(30) == 0
    result = fod("replay", "bag", "--cell", "cotton_picker")
    assert (result["differing_steps"], result["problems"]) == (0, [])
    assert result["events"]["boll_picked"] >= 1
    assert result["metrics"]["position_rmse_m"] < 0.01


def test_the_doctor_names_each_fault_of_a_real_cell_with_its_remedy(bench, tmp_path):
    bench.start(Graph("cotton_picker", sim=False, record=str(tmp_path / "bag")))
    images = bench.node.create_publisher(Image, "camera/color/image_raw", 1)
    infos = bench.node.create_publisher(CameraInfo, "camera/color/camera_info", 1)
    misnamed = bench.node.create_publisher(JointState, "arm/joint_states", 1)
    bench.listen(Twist, "cmd_vel")

    def drivers():
        ahead = time.time_ns() + 5 * 10**9
        images.publish(outgoing.image(np.zeros((48, 64, 3), np.uint8), ahead, "eye"))
        infos.publish(CameraInfo(header=outgoing.header(ahead), width=64, height=48))
        misnamed.publish(JointState(header=outgoing.header(ahead)))

    bench.until(
        lambda: "likely" in bench.messages["/controller: /joint_states"] and "/recorder" in bench.statuses, drivers
    )
    result = run_beside(bench, tmp_path, ["doctor"], drivers)
    said = {each["name"]: each["message"] for each in result["checks"] if each["status"] in ("warning", "error")}
    assert not result["ok"]
    assert "/arm/joint_states" in said["/controller: /joint_states"]
    assert "another clock" in said["/detector: /camera/color/image_raw"]
    assert "not calibrated" in said["/localiser: /camera/color/camera_info"]
    assert "Waiting for a valid CameraInfo" in said["/localiser: /detections"]
    assert "stamped_velocity" in said["/cmd_vel"]
    assert "hand-eye" in said["configuration"]

    bench.processes["recorder"].kill()
    topics = run_beside(bench, tmp_path, ["replay", "bag"], lambda: None)["topics"]
    assert topics["/camera/color/image_raw"]["messages"] > 0
    assert ("/recorded/outputs" in topics, "/io/outputs" in topics) == (True, False)


def test_the_doctor_passes_an_idle_install_and_fails_a_missing_device(ros, fod):
    assert fod("doctor", "--seconds", 2)["ok"]
    broken = fod("doctor", "detector", "--set", "detector.device=tensorrt", "--seconds", 2, status=1)
    assert "onnxruntime-gpu" in broken["checks"][1]["message"]


def test_hand_eye_calibration_runs_on_live_topics(bench, tmp_path, cell):
    postures = boards.postures(18)
    views = list(boards.views([boards.hand_pose(posture) for posture in postures], "fixed"))
    kinds = {"camera/color/image_raw": Image, "camera/color/camera_info": CameraInfo, "joint_states": JointState}
    publishers = [bench.node.create_publisher(kind, topic, 5) for topic, kind in kinds.items()]

    def arm_and_camera():
        now = time.time_ns()
        held = now // (7 * 10**8) % len(postures)
        publishers[2].publish(outgoing.joint_state(Joints(now, postures[held]), boards.JOINTS))
        publishers[1].publish(outgoing.camera_info(boards.CAMERA, now, "eye"))
        publishers[0].publish(outgoing.image(views[held], now, "eye"))

    result = run_beside(bench, tmp_path, ["calibrate", "hand-eye", "--poses", "11"], arm_and_camera)
    assert np.less(
        boards.error(cell.configure(tmp_path / result["config"]).camera.mount.pose, boards.DISPLACED), (2, 0.2)
    ).all()


def test_the_realsense_node_feeds_the_detector(bench, tmp_path):
    subprocess.run([sys.executable, realsenses.__file__, tmp_path / "camera.db3"], check=True)
    depths, infos = (
        bench.listen(Image, "camera/aligned_depth_to_color/image_raw"),
        bench.listen(CameraInfo, "camera/color/camera_info"),
    )
    boxes = bench.listen(msg.Detections, "detections")
    bench.start(Graph("detector", assignments=(f"realsense.recording={tmp_path}/camera.db3",), realsense=True))
    bench.until(lambda: len(depths) > 30 and infos and boxes)
    camera: Camera = incoming.camera(infos[-1])
    assert locate_by_depth([(234, 214, 298, 278)], decode_depth(depths[-1]), camera).xyz[0] == pytest.approx(
        (-realsenses.OFFSET, 0, 0.6), abs=0.002
    )
    stamps = [incoming.stamp_of(depth) for depth in depths]
    assert stamps == sorted(set(stamps))
    assert stamps[-1] / 1e9 == pytest.approx(time.time(), abs=10)
    assert boxes[-1].header.frame_id == "camera_color_optical_frame"
    bench.processes["realsense"].terminate()
    assert bench.processes["realsense"].wait(30) == 0
