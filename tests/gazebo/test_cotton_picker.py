"""The picker in Gazebo: in lockstep, through its nodes, and as a world for the user's own Gazebo."""

import json
import subprocess

import psutil
import pytest
import yaml

from fod_ros.nodes.graph import Graph
from fod_ros.sim.gazebo.install import environment, find_gazebo

pytestmark = pytest.mark.gazebo
WORLD = "/sim/simulator"


def test_a_seed_gives_the_same_picks_twice_and_mujoco_agrees(fod):
    run = ("sim", "cotton_picker", "--seed", 1, "--set", "platform.row_length=0.2", "--set", "sim.row.start=0.1")
    first, second, mujoco = (fod(*run, "--world", world)["metrics"] for world in ("gazebo", "gazebo", "mujoco"))
    assert first == second
    assert first["picked_bolls"] == mujoco["picked_bolls"] == 3
    assert first["position_rmse_m"] == pytest.approx(mujoco["position_rmse_m"], abs=0.002)


def test_the_nodes_pick_in_gazebo_and_take_it_with_them(bench):
    bench.start(Graph("cotton_picker", world="gazebo"))
    bench.until(lambda: int(bench.value(WORLD, "picked_bolls") or 0) >= 2, seconds=180)
    assert bench.value(WORLD, "violations") == "0"
    (gazebo,) = psutil.Process(bench.processes["simulator"].pid).children()
    bench.processes["simulator"].kill()
    bench.until(lambda: not gazebo.is_running() or gazebo.status() == psutil.STATUS_ZOMBIE)


def test_an_exported_world_runs_alone_and_publishes_what_the_bridge_expects(fod, tmp_path):
    fod("world", "cotton_picker", "--out", "world")
    assert not [path for path in (tmp_path / "world").glob("*.*") if "://" in path.read_text()]
    bridge = {each["ros_topic_name"]: each for each in yaml.safe_load((tmp_path / "world/bridge.yaml").read_text())}
    prefix = find_gazebo()
    (server,), (topic,) = prefix.glob("libexec/gz/sim*/gz-sim-main"), prefix.glob("libexec/gz/*/gz-transport-topic")
    options = {"env": environment(prefix), "cwd": tmp_path / "world"}

    def heard(name):
        command = [topic, "--echo", "--num", "1", "--json-output", "--topic", bridge[name]["gz_topic_name"]]
        return json.loads(subprocess.check_output(command, timeout=120, **options).splitlines()[0])

    def frames(message):
        return [each["value"][0] for each in message["header"]["data"] if each["key"].endswith("frame_id")]

    with subprocess.Popen([server, "-s", "-r", "--headless-rendering", "world.sdf"], **options) as gazebo:
        try:
            colour, depth = heard("/sim/camera/color/image_raw"), heard("/sim/camera/aligned_depth_to_color/image_raw")
            info, odometry, joints = map(heard, ("/sim/camera/color/camera_info", "/sim/odom", "/sim/joint_states"))
        finally:
            gazebo.kill()
    assert (colour["pixelFormatType"], depth["pixelFormatType"]) == ("RGB_INT8", "R_FLOAT32")
    assert frames(colour) == frames(depth) == frames(info) == ["camera_color_optical_frame"]
    # 320 px over the tangent of half of 69 degrees.
    assert info["intrinsics"]["k"][0] == pytest.approx(465.6, abs=0.1)
    assert frames(odometry) == ["odom", "base_link"]
    assert {"pan", "shoulder", "elbow", "wrist"} <= {joint["name"] for joint in joints["joint"]}


@pytest.mark.acceptance
@pytest.mark.parametrize("seed", [101, 102, 103])
def test_the_default_row_is_picked(fod, seed):
    metrics = fod("sim", "cotton_picker", "--world", "gazebo", "--seed", seed)["metrics"]
    print(seed, metrics)
    assert metrics["picked_share"] >= 0.9


@pytest.mark.acceptance
def test_the_suite_passes(fod):
    assert fod("sim", "cotton_picker", "--suite", "--world", "gazebo")["passed"] >= 12
