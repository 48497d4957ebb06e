"""The recorder node: the cell's inputs, results and steps, into an MCAP bag."""

from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import DurabilityPolicy

from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig, DetectorOnlyConfig
from fod_ros.core.errors import InputError
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic, suited_quality
from fod_ros.nodes.messages import message_class
from fod_ros.nodes.options import NodeOptions
from fod_ros.replay.recording import Setup
from fod_ros.replay.types import TYPES
from fod_ros.replay.writing import BagWriter
from fod_ros.wire import cell_messages

_RESULTS = (cell_messages.TARGETS, cell_messages.STEPS, cell_messages.TRUE_DETECTIONS, cell_messages.TRUE_TARGETS)
_QUEUED = 200


class RecorderNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: DetectorOnlyConfig) -> None:
        if not options.record:
            raise InputError("The recorder node needs the parameter 'record': a new folder for the bag.")
        super().__init__(name, namespace, options, config)
        self._bag, self._failure, self._count = BagWriter(Path(options.record), namespace), "", 0
        keys, others, commands = ["image", "camera_info"], [cell_messages.DETECTIONS], []
        if isinstance(config, CellConfig):
            wiring = find_cell(options.cell).wiring(config, ())
            commands = [channel.topic for channel in wiring.commands]
            keys = [
                *config.camera.streams,
                *(channel.topic for channel in (wiring.tracks, *wiring.feedback)),
                *commands,
            ]
            others += [*_RESULTS, "/tf", "/tf_static", "robot_description"]
        self._setup: Setup | None = Setup.of(options.cell, config, options.simulated)
        self._stored_as = {topic: self.resolve_topic_name(topic) for topic in (*map(self.topics.named, keys), *others)}
        for key in () if options.simulated else commands:
            # Under their own names, playing the bag would move the machine.
            self._stored_as[self.topics.named(key)] = f"recorded/{key}"
        self.create_timer(0.1, self._subscribe, clock=self.steady_clock)

    def statuses(self) -> list[DiagnosticStatus]:
        level = DiagnosticStatus.ERROR if self._failure else DiagnosticStatus.OK
        values = {"bag": self.options.record, "messages": self._count}
        return [diagnostic(self.get_fully_qualified_name(), level, self._failure or "Recording", values)]

    def close(self) -> None:
        if not self._failure:
            self._bag.close()

    def _subscribe(self) -> None:
        # Subscribing while inactive would lose what is latched.
        for topic, stored_as in list(self._stored_as.items()) if self.active else ():
            publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            if publishers and (kind := publishers[0].topic_type) in TYPES.types:
                quality = suited_quality(publishers, _QUEUED, may_be_latched=True)
                write = partial(self._write, stored_as, kind, quality.durability == DurabilityPolicy.TRANSIENT_LOCAL)
                self.create_subscription(message_class(kind), topic, write, quality, raw=True)
                del self._stored_as[topic]

    def _write(self, topic: str, kind: str, latched: bool, data: bytes) -> None:
        if not self.active or self._failure:
            return
        try:
            if self._setup:
                self._setup.write_to(self._bag, self.now())
                self._setup = None
            self._bag.write_serialised(topic, kind, self.now(), data, latched)
            self._count += 1
        except OSError as error:
            self._failure = f"Recording has stopped: {error.strerror}. fod replay reads what was written."
            self.get_logger().error(self._failure)
