import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from fod_ros import msg
from fod_ros.core.transforms import TransformHistory
from fod_ros.journal.store import read_journal
from fod_ros.motion.arm import Arm
from fod_ros.nodes.base import LATCHED
from fod_ros.nodes.graph import Graph
from fod_ros.wire import incoming
from tf2_msgs.msg import TFMessage

CELL = Graph("cotton_picker", assignments=("platform.row_length=1.5",))
WORLD = "/sim/simulator"


def picked(bench):
    return int(bench.value(WORLD, "picked_bolls") or 0)


def assert_comes_to_rest(bench):
    joints, odometry = bench.listen(JointState, "/sim/joint_states"), bench.listen(Odometry, "/sim/odom")
    bench.until(lambda: len(joints) > 130 and odometry)
    assert np.ptp([each.position for each in joints[100:]], axis=0).max() < 1e-6
    assert odometry[-1].twist.twist.linear.x == 0
    assert bench.value(WORLD, "violations") == "0"


def test_fod_run_picks_under_sim_obeys_the_commands_and_ends_on_ctrl_c(bench, fod, cell, tmp_path):
    command = [Path(sys.executable).with_name("fod"), "run", "cotton_picker", "--set", "ros.topics.velocity=/cmd_vel"]
    run = bench.processes["run"] = subprocess.Popen(
        [*command, "--set", "ros.stamped_velocity=false"], env=bench.environment
    )
    markers, description = (
        bench.listen(MarkerArray, "/sim/targets/markers"),
        bench.listen(String, "/sim/robot_description", LATCHED),
    )
    transforms = bench.listen(TFMessage, "/sim/tf_static", LATCHED), bench.listen(TFMessage, "/sim/tf")
    bench.until(lambda: picked(bench) >= 2 and description)
    assert float(bench.value(WORLD, "distance_m")) > 0.05
    assert markers[-1].markers[0].points
    published = {name for name, _ in bench.node.get_topic_names_and_types() if bench.node.count_publishers(name)}
    assert {name for name in published if not name.startswith("/sim/")} == {"/rosout", "/parameter_events"}

    assert fod("disarm")["state"] == "disarmed"
    assert_comes_to_rest(bench)
    joints, history = bench.listen(JointState, "/sim/joint_states"), TransformHistory()
    bench.until(lambda: joints)
    for each in (each for message in (*transforms[0], *transforms[1]) for each in message.transforms):
        history.add(
            each.header.frame_id,
            each.child_frame_id,
            incoming.pose(each.transform.translation, each.transform.rotation),
        )
    nozzle = Arm(cell.configure().arm, description[0].data).kinematics.tool(np.array(joints[0].position))[0]
    assert history.lookup("base_link", "nozzle", 0)[:3, 3] == pytest.approx(nozzle, abs=1e-5)

    before = picked(bench)
    assert fod("arm")["state"] == "armed"
    bench.until(lambda: picked(bench) > before)
    nodes = psutil.Process(run.pid).children()
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 0
    assert len(nodes) == 4
    assert not any(node.is_running() for node in nodes)
    events = [entry.name for entry in read_journal(next(tmp_path.rglob("*.sqlite")))]
    assert (events[0], events[-1]) == ("armed", "disarmed")
    assert "boll_picked" in events


def test_a_dead_node_stops_the_machine_until_it_is_reset(bench, fod):
    bench.start(CELL)
    outputs = bench.listen(msg.DigitalIO, "/sim/io/outputs")
    bench.until(lambda: picked(bench) >= 1)
    bench.processes["detector"].kill()
    bench.until(lambda: bench.value("/sim/controller", "state") == "faulted")
    assert_comes_to_rest(bench)
    assert list(outputs[-1].values) == [False]
    assert "No fresh targets" in fod("status", status=1)["problem"]

    bench.start(CELL, "detector")
    targets = bench.listen(msg.Targets, "/sim/targets")
    bench.until(lambda: len(targets) > 10)
    assert not bench.call(Trigger, "/sim/arm").success
    assert json.loads(bench.call(Trigger, "/sim/reset").message)["state"] == "disarmed"
    before = picked(bench)
    assert bench.call(Trigger, "/sim/arm").success
    bench.until(lambda: picked(bench) > before)

    bench.processes["controller"].kill()
    assert_comes_to_rest(bench)


@pytest.mark.parametrize("escape", [("-r", "joint_states:=/joint_states"), ("-r", "simulator:__ns:=/plant")])
def test_a_simulator_refuses_to_publish_outside_sim(bench, escape):
    command = CELL.commands()["simulator"]
    command[command.index("--ros-args") + 1 : 0] = escape
    done = subprocess.run(command, env=bench.environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "under /sim" in done.stderr
