"""The simulator node: it stands in for the camera and the machine, and owns the clock."""

import json
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.types import SECOND, Frame
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import message_class, outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.sim.rig import FEEDBACK_PERIOD, STEP
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import DETECTIONS, EVENTS, STEPS, TARGETS, TRUE_DETECTIONS, TRUE_TARGETS, CellMessages
from fod_ros.wire.channels import OUTPUTS, Channel, Wiring
from tf2_msgs.msg import TFMessage

_PATIENCE_SECONDS = 2.0
_SETTLING_SECONDS = 1.0
_TARGETS_MAY_TRAIL = SECOND // 20


class SimulatorNode(CellNode):
    """Runs in real time, but waits for nodes that a busy machine holds up. One that stays silent is left behind."""

    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        if not options.simulated:
            raise InputError("The simulator node needs the parameter simulated:=true, and a namespace under /sim.")
        cell = find_cell(options.cell)
        self._rig = cell.rig(config, options.seed, options.world, window=options.window)
        if self._rig.scenario.config.perception != "camera":
            raise InputError("The nodes need pictures. Set sim.perception to camera, or use fod sim.")
        super().__init__(name, namespace, options, config)
        topics, wiring = self.topics, self._wiring(cell.wiring(config, self._rig.scenario.joint_names))
        self._answers: dict[str, int] = {}
        self._last_frame = 0
        self._due = time.monotonic()
        self._time = self.outlet(Clock, "/clock", 1)
        self._messages = CellMessages(outgoing, config, wiring)
        kinds = {
            **{topics.named(channel.topic): message_class(channel.kind) for channel in wiring.feedback},
            "tf": TFMessage,
            **({TRUE_DETECTIONS: msg.Detections, TRUE_TARGETS: msg.Targets} if options.record else {}),
        }
        self._outlets = {topic: self.outlet(kind, topic, 20) for topic, kind in kinds.items()}
        for key in set(config.camera.streams) - {"depth_info"}:
            kind, depth = (CameraInfo, 20) if key.endswith("info") else (Image, 2)
            self._outlets[topics.named(key)] = self.outlet(kind, topics.named(key), depth)
        self._awaits_recorder = bool(options.record)
        if options.record:
            self._rig.on_truth = lambda truth: self._publish(self._messages.of_truth(truth))
        for channel in (wiring.tracks, *wiring.commands):
            hear = partial(self._on_tracks if channel is wiring.tracks else self._on_command, channel)
            self.create_subscription(message_class(channel.kind), topics.named(channel.topic), hear, 20)
        self.create_subscription(String, EVENTS, self._on_event, 100)
        self._timer = self.create_timer(FEEDBACK_PERIOD / SECOND / 4, self._advance, clock=self.steady_clock)

    def statuses(self) -> list[DiagnosticStatus]:
        score = self._rig.scenario.score(self._rig.seconds)
        violations = sum(score.violations.values())
        level = DiagnosticStatus.ERROR if violations else DiagnosticStatus.OK
        values = {**score.metrics, "violations": violations, **score.violations}
        return [diagnostic(self.get_fully_qualified_name(), level, "Scored against the simulated truth", values)]

    def close(self) -> None:
        score = self._rig.scenario.score(self._rig.seconds)
        figures = {**score.metrics, "violations": sum(score.violations.values())}
        self.get_logger().info(", ".join(f"{key} {value:.4g}" for key, value in figures.items() if value is not None))
        self._rig.close()

    def _wiring(self, whole: Wiring) -> Wiring:
        """The channels that end here. A cell whose driver node runs in simulation too leaves that node's out."""
        return whole

    def _on_command(self, channel: Channel, message: Any) -> None:
        if channel is OUTPUTS:
            self._answers["controller"] = incoming.time_of(message.header.stamp)
        try:
            self._rig.command(channel.name, channel.read(message))
        except InputError as problem:
            self.get_logger().warning(f"Ignored a command. {problem}")

    def _on_tracks(self, channel: Channel, message: Any) -> None:
        self._answers["localiser"] = incoming.time_of(message.header.stamp)
        self._rig.scenario.tracked(channel.read(message))

    def _on_event(self, message: String) -> None:
        said = json.loads(message.data)
        self._rig.scenario.noted(Event(said["name"], said["stamp"], data=said["data"]))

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
                self._publish(self._messages.of_reading(reading, self._rig.scenario.scene.cameras))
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
