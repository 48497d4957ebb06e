"""ROS's own message classes, by name."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fod_ros.wire.outgoing import Outgoing


@cache
def message_class(kind: str) -> Any:
    """Takes 'sensor_msgs/Image' or 'sensor_msgs/msg/Image'."""
    package, *_, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def image_class(topic: str) -> Any:
    is_compressed = topic.endswith(("/compressed", "/compressedDepth"))
    return message_class("sensor_msgs/CompressedImage" if is_compressed else "sensor_msgs/Image")


HAS_VISION_MSGS = find_spec("vision_msgs") is not None
outgoing = Outgoing(lambda kind, **fields: message_class(kind)(**fields))
