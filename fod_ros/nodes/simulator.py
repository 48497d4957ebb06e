"""The simulator node: it stands in for the camera, the arm, the platform and the I/O, and owns the clock."""

import time
from collections.abc import Iterable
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
from fod_ros.core.types import SECOND, Frame
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.sim.actuators import Waypoints
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.rig import FEEDBACK_PERIOD, STEP, Rig
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import DETECTIONS, STEPS, TARGETS, TRUE_DETECTIONS, TRUE_TARGETS, CellMessages
from tf2_msgs.msg import TFMessage

_PATIENCE_SECONDS = 2.0
_SETTLING_SECONDS = 1.0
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
        self._messages = CellMessages(outgoing, config, scenario.joint_names)
        kinds = {
            topics.camera_info: CameraInfo,
            topics.joint_states: JointState,
            topics.odometry: OdometryMessage,
            topics.inputs: msg.DigitalIO,
            "tf": TFMessage,
            **({TRUE_DETECTIONS: msg.Detections, TRUE_TARGETS: msg.Targets} if options.record else {}),
        }
        self._outlets = {topic: self.outlet(kind, topic, 20) for topic, kind in kinds.items()}
        self._outlets |= {topic: self.outlet(Image, topic, 2) for topic in (topics.image, topics.depth)}
        self._awaits_recorder = bool(options.record)
        if options.record:
            self._rig.on_truth = lambda truth: self._publish(self._messages.of_truth(truth))
        self.create_subscription(JointTrajectory, topics.joint_trajectory, self._on_trajectory, 5)
        self.create_subscription(
            TwistStamped if config.ros.stamped_velocity else Twist, topics.velocity, self._on_velocity, 5
        )
        self.create_subscription(msg.DigitalIO, topics.outputs, self._on_outputs, 5)
        self.create_subscription(msg.Targets, TARGETS, self._on_targets, 5)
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
        if self._awaits_recorder and not self._is_recorded():
            return
        wall, self._awaits_recorder = time.monotonic(), False
        expected = {"controller": self._rig.now - FEEDBACK_PERIOD, "localiser": self._last_frame - _TARGETS_MAY_TRAIL}
        late = [node for node, stamp in self._answers.items() if stamp < expected[node]]
        if not self.active or wall < self._due + (_PATIENCE_SECONDS if late else 0):
            return
        for node in late:
            del self._answers[node]
        self._due = max(self._due + FEEDBACK_PERIOD / SECOND, wall - 0.1)
        for _ in range(FEEDBACK_PERIOD // STEP):
            for reading in self._rig.advance():
                self._last_frame = reading.stamp if isinstance(reading, Frame) else self._last_frame
                self._publish(self._messages.of_reading(reading, self._rig.scenario.scene.camera))
        self._time.publish(Clock(clock=outgoing.time(self._rig.now)))

    def _publish(self, messages: Iterable[tuple[str, Any]]) -> None:
        for topic, message in messages:
            self._outlets[topic].publish(message)

    def _is_recorded(self) -> bool:
        """A recording must miss nothing, so time starts only once the recorder has been listening for a while."""
        topics = map(self.resolve_topic_name, (self.topics.image, DETECTIONS, TARGETS, STEPS, TRUE_TARGETS))
        listeners = (self.get_subscriptions_info_by_topic(topic) for topic in topics)
        if not all(any(each.node_name == "recorder" for each in some) for some in listeners):
            self._due = time.monotonic() + _SETTLING_SECONDS
        return time.monotonic() >= self._due
