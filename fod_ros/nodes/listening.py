"""A short-lived node, through which a command looks at what is running."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from fod_ros.core.config import RosConfig
from fod_ros.nodes.inlet import Inlet
from fod_ros.nodes.messages import image_class, message_class
from fod_ros.nodes.network import set_discovery


@contextmanager
def visiting_node(subnet: bool, namespace: str = "") -> Iterator[Any]:
    set_discovery(subnet)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("fod_command", namespace=namespace, start_parameter_services=False, enable_rosout=False)
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


def spin_until(node: Any, is_done: Callable[[], bool]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not is_done():
        executor.spin_once(timeout_sec=0.05)


def listen_to(
    keys: Iterable[str],
    config: RosConfig,
    namespace: str,
    hear: Callable[[str, Any], None],
    is_done: Callable[[], bool],
    depth: int = 5,
) -> None:
    """Takes image, camera_info and joint_states. Publishes nothing. A silent topic is named, as a node names it."""
    kinds = {
        "image": image_class(config.topics.image),
        "camera_info": message_class("sensor_msgs/CameraInfo"),
        "joint_states": message_class("sensor_msgs/JointState"),
    }
    with visiting_node(config.discovery == "subnet", namespace) as node:
        inlets = [
            Inlet(node, kinds[key], config.topics.named(key), partial(hear, key), depth, periodic=key != "camera_info")
            for key in keys
        ]
        for inlet in inlets:
            node.create_timer(0.25, inlet.match_publishers)
            node.create_timer(1.0, inlet.status)
        spin_until(node, is_done)
