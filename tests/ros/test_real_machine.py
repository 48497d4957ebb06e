"""The nodes as they run with sim:=false, on the wall clock, against drivers played by the test."""

import json
import time

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import Odometry as OdometryMessage
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from fod_ros import Camera, Detections, msg
from fod_ros.core.config import FramesConfig
from fod_ros.core.machine import Joints, Odometry
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Tracks
from fod_ros.nodes.base import LATCHED
from fod_ros.nodes.graph import Graph
from fod_ros.nodes.messages import outgoing
from tf2_msgs.msg import TFMessage

# Patient watchdogs, so that a busy test machine is not taken for a dead driver.
MEASURED = (
    "camera.mount={xyz: [0.421, 0.098, 0.652], rpy: [-1.56, 0, 0.01]}",
    "guard={image_timeout: 3, feedback_timeout: 3}",
)


class Drivers:
    def __init__(self, bench):
        kinds = {
            "joint_states": JointState,
            "odom": OdometryMessage,
            "io/inputs": msg.DigitalIO,
            "targets": msg.Targets,
        }
        self.publishers = [bench.node.create_publisher(kind, topic, 5) for topic, kind in kinds.items()]
        self.speeds = bench.listen(TwistStamped, "cmd_vel")
        self.trajectories = bench.listen(JointTrajectory, "joint_trajectory_controller/joint_trajectory")
        self.circuit_closed = True

    def __call__(self):
        now = time.time_ns()
        messages = (
            outgoing.joint_state(Joints(now, np.array([0, 1.6, -2.35, 0.75])), ["pan", "shoulder", "elbow", "wrist"]),
            outgoing.odometry(Odometry(now, np.eye(4), 0.0), FramesConfig()),
            outgoing.digital({"stop_circuit_closed": self.circuit_closed, "boll_sensed": False}, now),
            outgoing.targets(Tracks(now, "odom")),
        )
        for publisher, message in zip(self.publishers, messages, strict=True):
            publisher.publish(message)


def ask(bench, drivers, service):
    return json.loads(bench.call(Trigger, service, drivers).message)


def test_hardware_stays_still_on_the_example_calibration(bench):
    drivers = Drivers(bench)
    bench.start(Graph("cotton_picker", sim=False), "controller")
    bench.until(lambda: int(bench.value("/controller: /targets", "received") or 0) > 20, drivers)
    answer = ask(bench, drivers, "arm")
    assert answer["state"] == "disarmed"
    assert "camera.mount" in answer["problem"]
    assert drivers.speeds == drivers.trajectories == []


def test_hardware_moves_only_between_arming_and_a_stop_or_deactivation(bench):
    drivers = Drivers(bench)
    bench.start(Graph("cotton_picker", assignments=MEASURED, sim=False), "controller")
    bench.until(lambda: ask(bench, drivers, "status")["problem"] is None, drivers)
    assert drivers.speeds == drivers.trajectories == []

    def arm_and_drive():
        bench.until(lambda: ask(bench, drivers, "arm")["state"] == "armed", drivers)
        bench.until(lambda: drivers.speeds and drivers.speeds[-1].twist.linear.x > 0.05, drivers)

    arm_and_drive()
    for transition in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVATE):
        assert bench.call(ChangeState, "controller/change_state", drivers, transition=Transition(id=transition)).success
    assert ask(bench, drivers, "status")["state"] == "disarmed"
    assert drivers.speeds[-1].twist.linear.x == 0

    arm_and_drive()
    drivers.circuit_closed = False
    bench.until(lambda: drivers.speeds[-1].twist.linear.x == 0, drivers)
    assert "stop circuit" in ask(bench, drivers, "status")["problem"]


def test_the_localiser_says_what_it_lacks_and_then_places_an_object_through_tf(bench):
    bench.start(Graph("cotton_picker", assignments=("camera.mount=null",), sim=False), "localiser")
    node, camera = bench.node, Camera(640, 480, np.array([[400.0, 0, 319.5], [0, 400, 239.5], [0, 0, 1]]))
    boxes, depths = (
        node.create_publisher(msg.Detections, "detections", 5),
        node.create_publisher(Image, "camera/aligned_depth_to_color/image_raw", 5),
    )
    infos, moving = (
        node.create_publisher(CameraInfo, "camera/color/camera_info", 5),
        node.create_publisher(TFMessage, "/tf", 5),
    )
    targets = bench.listen(msg.Targets, "targets")
    depth = np.full((480, 640), 1400, np.uint16)
    depth[220:260, 300:340] = 500
    state = {"info": CameraInfo(), "depth_frame": "depth_eye", "depth_delay": 500_000_000}

    def frame():
        now = time.time_ns()
        infos.publish(state["info"])
        moving.publish(
            TFMessage(transforms=[outgoing.transform("odom", "base_link", from_rpy((2, 0, 0), (0, 0, 0)), now)])
        )
        depths.publish(outgoing.image(depth, now - state["depth_delay"], state["depth_frame"]))
        found = Detections(np.array([[300.0, 220, 340, 260]]), np.array([0.9]), np.array([0]), now, "eye")
        boxes.publish(outgoing.detections(found, ["cotton"], depth))

    def complains(about):
        bench.messages.clear()
        bench.until(lambda: about in "".join(bench.messages.values()), frame)
        assert not targets

    complains("not calibrated")
    state["info"] = outgoing.camera_info(Camera.ideal(1280, 720, 1.0), 1, "eye")
    complains("calibrated at 1280x720")
    state["info"] = outgoing.camera_info(camera, 1, "eye")
    complains("Synchronise")
    state["depth_delay"] = 2_000_000
    complains("not aligned")
    state["depth_frame"] = "eye"
    complains("No transform links 'eye' to 'odom'")
    mount = outgoing.transform("base_link", "eye", from_rpy((0, 0, 1), (-np.pi / 2, 0, 0)), 1)
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    bench.until(lambda: targets and len(targets[-1].ids), frame)
    assert list(targets[-1].xyz) == pytest.approx([2, 0.5, 1], abs=0.002)


def test_a_calibration_that_was_latched_before_the_localiser_started_is_received(bench):
    info = outgoing.camera_info(Camera.ideal(640, 480, 1.0), 1, "eye")
    bench.node.create_publisher(CameraInfo, "camera/color/camera_info", LATCHED).publish(info)
    bench.start(Graph("cotton_picker", sim=False), "localiser")
    assert bench.until(lambda: bench.value("/localiser: /camera/color/camera_info", "received") == "1", seconds=40)
