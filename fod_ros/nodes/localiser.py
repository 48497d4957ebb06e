"""The localiser node: boxes, transforms and depth or a stereo pair in, tracked 3D targets out."""

from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo
from visualization_msgs.msg import MarkerArray

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.types import Tracks
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.messages import HAS_VISION_MSGS, image_class, message_class, outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.perception.model_file import choose_file
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import DETECTIONS, TARGETS
from fod_ros.wire.localising import Localising
from fod_ros.wire.markers import target_markers
from fod_ros.wire.vision import detection_3d_array
from tf2_msgs.msg import TFMessage


class LocaliserNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        cell, model = find_cell(options.cell), choose_file(config.detector.model, "float").info
        localiser = cell.localiser(config, model.classes)
        wiring = cell.wiring(
            config, cell.machine(config, model.classes).joint_names if "joints" in localiser.hears else ()
        )
        super().__init__(name, namespace, options, config)
        self._classes: list[str] = []
        self._targets = self.outlet(msg.Targets, TARGETS)
        self._channel = wiring.tracks
        self._own = wiring.tracks.topic != TARGETS and self.outlet(
            message_class(wiring.tracks.kind), wiring.tracks.topic
        )
        self._markers = self.outlet(MarkerArray, "targets/markers", 1)
        self._standard = HAS_VISION_MSGS and self.outlet(message_class("vision_msgs/Detection3DArray"), "detections_3d")
        boxes = self.inlet(msg.Detections, DETECTIONS, self._on_boxes, depth=2)
        self._stage = Localising(config, self.topics, localiser, wiring.feedback, self._publish, boxes.drop)
        feedback = {channel.topic: channel for channel in wiring.feedback}
        for key in self._stage.needs:
            hear = partial(self._stage.hear, key)
            if key.startswith("tf"):
                self.create_subscription(
                    TFMessage, f"/{key}", partial(self._on_tf, key), 100 if key == "tf" else LATCHED
                )
            elif key in feedback:
                inlet = self.inlet(message_class(feedback[key].kind), self.topics.named(key), hear, depth=20)
                inlet.may_be_silent = not feedback[key].periodic
            elif key.endswith("info"):
                inlet = self.inlet(CameraInfo, self.topics.named(key), hear, periodic=False)
                # Only depth that is not aligned needs it.
                inlet.may_be_silent = key == "depth_info"
            else:
                self.inlet(image_class(self.topics.named(key)), self.topics.named(key), hear, depth=4)

    def halt(self) -> None:
        self._stage.clear()

    def _on_boxes(self, message: msg.Detections) -> None:
        self._classes = message.class_names
        self._stage.add_boxes(incoming.detections(message), (message.image_width, message.image_height))

    def _on_tf(self, key: str, message: Any) -> None:
        try:
            self._stage.hear(key, message)
        except InputError as problem:
            self.get_logger().warning(str(problem), throttle_duration_sec=10)

    def _publish(self, tracks: Tracks) -> None:
        if self._own:
            self._own.publish(self._channel.write(outgoing, tracks, tracks.stamp))
        self._targets.publish(outgoing.targets(tracks))
        if self._markers.get_subscription_count():
            self._markers.publish(target_markers(outgoing, tracks))
        if self._standard and self._standard.get_subscription_count():
            self._standard.publish(detection_3d_array(outgoing, tracks, self._classes))
