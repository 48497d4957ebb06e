"""The patrol's detector node: it searches only the frames that are due by distance, and one a second besides."""

from functools import partial
from typing import Any

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.odometer import Shutter
from fod_ros.cells.highway_patrol.wiring import wiring
from fod_ros.nodes import detector
from fod_ros.nodes.messages import message_class
from fod_ros.nodes.options import NodeOptions
from fod_ros.wire import incoming
from fod_ros.wire.channels import Channel


class DetectorNode(detector.DetectorNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: HighwayConfig) -> None:
        super().__init__(name, namespace, options, config)
        self._shutter = Shutter(config)
        for channel in wiring(config).feedback:
            topic, hear = self.topics.named(channel.topic), partial(self._hear, channel)
            self.inlet(message_class(channel.kind), topic, hear, channel.depth).may_be_silent = not channel.periodic

    def _hear(self, channel: Channel, message: Any) -> None:
        self._shutter.odometer.hear(channel.read(message))

    def _detect(self, message: Any) -> None:
        # The simulator's camera has applied the same rule, to save rendering, and waits for each frame's answer.
        if self.options.simulated or self._shutter.look(incoming.stamp_of(message)):
            super()._detect(message)
