"""The simulator node: it stands in for the camera, the arm, the platform and the I/O, and owns the clock."""

import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry as OdometryMessage
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from trajectory_msgs.msg import JointTrajectory

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Inputs, Joints, Odometry
from fod_ros.core.types import SECOND
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.options import NodeOptions
from fod_ros.sim.actuators import Waypoints
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.rig import FEEDBACK_PERIOD, STEP, Reading, Rig
from fod_ros.wire import incoming, outgoing
from tf2_msgs.msg import TFMessage

_PATIENCE_SECONDS = 2.0
_TARGETS_MAY_TRAIL = SECOND // 20


class SimulatorNode(CellNode):
    """Runs in real time, but waits for nodes that a busy machine holds up. One that stays silent is left behind."""

    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        if not options.simulated:
            raise InputError("The simulator node needs the parameter simulated:=true, and a namespace under /sim.")
        scenario = find_cell(options.cell).scenario(config, options.seed)
        self._rig = Rig(scenario, MujocoWorld(scenario.scene), options.seed)
        super().__init__(name, namespace, options, config)
        self._config, topics = config, self.topics
        self._answers: dict[str, int] = {}
        self._last_frame = 0
        self._due = time.monotonic()
        self._time = self.outlet(Clock, "/clock", 1)
        self._tf = self.outlet(TFMessage, "/tf")
        self._colour, self._depth = self.outlet(Image, topics.image, 2), self.outlet(Image, topics.depth, 2)
        self._camera_info = self.outlet(CameraInfo, topics.camera_info)
        self._joints = self.outlet(JointState, topics.joint_states)
        self._odometry = self.outlet(OdometryMessage, topics.odometry)
        self._inputs = self.outlet(msg.DigitalIO, topics.inputs)
        self.create_subscription(JointTrajectory, topics.joint_trajectory, self._on_trajectory, 5)
        self.create_subscription(
            TwistStamped if config.ros.stamped_velocity else Twist, topics.velocity, self._on_velocity, 5
        )
        self.create_subscription(msg.DigitalIO, topics.outputs, self._on_outputs, 5)
        self.create_subscription(msg.Targets, "targets", self._on_targets, 5)
        self._timer = self.create_timer(FEEDBACK_PERIOD / SECOND / 4, self._advance, clock=self.steady_clock)

    def statuses(self) -> list[DiagnosticStatus]:
        score = self._rig.scenario.score(self._rig.seconds)
        violations = sum(score.violations.values())
        level = DiagnosticStatus.ERROR if violations else DiagnosticStatus.OK
        values = {**score.metrics, "violations": violations, **score.violations}
        return [diagnostic(self.get_fully_qualified_name(), level, "Scored against the simulated truth", values)]

    def close(self) -> None:
        self.get_logger().info(", ".join(f"{pair.key} {pair.value:.6}" for pair in self.statuses()[0].values))
        self._rig.world.close()

    def _on_trajectory(self, message: JointTrajectory) -> None:
        names = self._rig.scenario.joint_names
        shapes = {
            len(values) for each in message.points for values in (each.positions, each.velocities, each.accelerations)
        }
        times = np.array([incoming.time_of(each.time_from_start) for each in message.points], np.int64)
        if list(message.joint_names) != names or shapes != {len(names)} or (np.diff(times) <= 0).any():
            self.get_logger().warning(
                f"Ignored a trajectory: it needs rising times, and three values for each of {names}."
            )
            return
        columns = (
            np.array([getattr(each, key) for each in message.points])
            for key in ("positions", "velocities", "accelerations")
        )
        self._rig.command_arm(Waypoints((incoming.time_of(message.header.stamp) or self._rig.now) + times, *columns))

    def _on_velocity(self, message: Any) -> None:
        self._rig.command_speed(getattr(message, "twist", message).linear.x)

    def _on_outputs(self, message: msg.DigitalIO) -> None:
        self._answers["controller"] = incoming.time_of(message.header.stamp)
        self._rig.command_outputs(dict(zip(message.names, message.values, strict=False)))

    def _on_targets(self, message: msg.Targets) -> None:
        self._answers["localiser"] = incoming.time_of(message.header.stamp)
        self._rig.scenario.tracked(incoming.tracks(message, self._config.frames))

    def _advance(self) -> None:
        wall = time.monotonic()
        expected = {"controller": self._rig.now - FEEDBACK_PERIOD, "localiser": self._last_frame - _TARGETS_MAY_TRAIL}
        late = [node for node, stamp in self._answers.items() if stamp < expected[node]]
        if not self.active or wall < self._due + (_PATIENCE_SECONDS if late else 0):
            return
        for node in late:
            del self._answers[node]
        self._due = max(self._due + FEEDBACK_PERIOD / SECOND, wall - 0.1)
        for _ in range(FEEDBACK_PERIOD // STEP):
            for reading in self._rig.advance():
                self._publish(reading)
        self._time.publish(Clock(clock=outgoing.time(self._rig.now)))

    def _publish(self, reading: Reading) -> None:
        frames, camera_frame, scenario = self._config.frames, self._config.camera.frame, self._rig.scenario
        if isinstance(reading, Joints):
            self._joints.publish(outgoing.joint_state(reading, scenario.joint_names))
        elif isinstance(reading, Inputs):
            self._inputs.publish(outgoing.digital(reading.values, reading.stamp))
        elif isinstance(reading, Odometry):
            self._odometry.publish(outgoing.odometry(reading, frames))
            if self._tf.get_subscription_count():
                self._tf.publish(
                    TFMessage(transforms=[outgoing.transform(frames.fixed, frames.base, reading.pose, reading.stamp)])
                )
        else:
            self._last_frame = reading.stamp
            self._camera_info.publish(outgoing.camera_info(scenario.scene.camera, reading.stamp, camera_frame))
            self._depth.publish(outgoing.image(reading.depth, reading.stamp, camera_frame))
            self._colour.publish(outgoing.image(reading.colour, reading.stamp, camera_frame))
