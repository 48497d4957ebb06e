"""The detector node: images in, stamped boxes out."""

import time
from collections import deque
from statistics import median
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Image

from fod_ros import msg
from fod_ros.core.config import DetectorOnlyConfig
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import HAS_VISION_MSGS, image_class, message_class, outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.perception.detector import Detector
from fod_ros.perception.drawing import draw_boxes
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import DETECTIONS
from fod_ros.wire.images import decode_colour
from fod_ros.wire.vision import detection_2d_array


class DetectorNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: DetectorOnlyConfig) -> None:
        cv2.setNumThreads(config.detector.threads)
        self._detector = Detector(**config.detector.model_dump())
        self._detector.prepare(640, 480)
        super().__init__(name, namespace, options, config)
        self._shape: tuple[int, ...] = ()
        self._durations: deque[float] = deque(maxlen=30)
        self._boxes = self.outlet(msg.Detections, DETECTIONS)
        self._annotated = self.outlet(Image, "detections/image", 1)
        self._standard = HAS_VISION_MSGS and self.outlet(message_class("vision_msgs/Detection2DArray"), "detections_2d")
        self.inlet(image_class(self.topics.image), self.topics.image, self._detect)
        self.get_logger().info(f"Running {self._detector.path.name} on {self._detector.backend}.")

    def statuses(self) -> list[DiagnosticStatus]:
        values = {"model": self._detector.path, "detect_ms": round(1000 * median(self._durations or [0]), 2)}
        return [diagnostic(self.get_fully_qualified_name(), DiagnosticStatus.OK, self._detector.backend, values)]

    def _detect(self, message: Any) -> None:
        image = decode_colour(message)
        if not self._shape:
            self._shape = image.shape
            self._detector.prepare(*image.shape[1::-1])
        started = time.perf_counter()
        # Boxes need no clock, so a zero stamp is passed on as it is; the localiser refuses it.
        found = self._detector.detect(image, incoming.time_of(message.header.stamp), message.header.frame_id)
        self._durations.append(time.perf_counter() - started)
        self._boxes.publish(outgoing.detections(found, self._detector.classes, image))
        if self._standard and self._standard.get_subscription_count():
            self._standard.publish(detection_2d_array(outgoing, found, self._detector.classes))
        if self._annotated.get_subscription_count():
            drawn = draw_boxes(image, found, self._detector.classes)
            self._annotated.publish(outgoing.image(drawn, found.stamp, found.frame_id))
