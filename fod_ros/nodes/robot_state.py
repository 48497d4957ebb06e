"""Publishes robot_description and the robot's TF, for those who run no robot_state_publisher."""

from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from std_msgs.msg import String
from transforms3d.axangles import axangle2mat

from fod_ros.core.transforms import from_rpy, pose_matrix
from fod_ros.core.types import Array
from fod_ros.motion.description import link_of
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.messages import outgoing
from tf2_msgs.msg import TFMessage

_DISCOVERY_SECONDS = 2.0


@dataclass(frozen=True)
class _Joint:
    name: str
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array

    @classmethod
    def read(cls, element: ElementTree.Element) -> "_Joint":
        def text(tag: str, attribute: str, default: str) -> str:
            part = element.find(tag)
            return default if part is None else part.get(attribute, default)

        xyz, rpy = ([float(word) for word in text("origin", key, "0 0 0").split()] for key in ("xyz", "rpy"))
        axis = np.array(text("axis", "xyz", "1 0 0").split(), float)
        links = link_of(element, "parent"), link_of(element, "child")
        return cls(element.get("name", ""), element.get("type", ""), *links, from_rpy(xyz, rpy), axis)

    def pose(self, position: float) -> Array:
        if self.kind == "prismatic":
            return self.origin @ pose_matrix(self.axis / np.linalg.norm(self.axis) * position, np.eye(3))
        return self.origin @ pose_matrix((0, 0, 0), axangle2mat(self.axis, position))


class RobotState:
    def __init__(self, node: CellNode, description: str) -> None:
        self._node, self._description = node, description
        self._joints = [_Joint.read(element) for element in ElementTree.fromstring(description).findall("joint")]
        self._moving = None
        self._timer = node.create_timer(_DISCOVERY_SECONDS, self._begin, clock=node.steady_clock)

    def publish(self, positions: Mapping[str, float], stamp: int) -> None:
        if self._moving and self._moving.get_subscription_count():
            moved = [(joint, joint.pose(positions[joint.name])) for joint in self._joints if joint.name in positions]
            transforms = [outgoing.transform(joint.parent, joint.child, pose, stamp) for joint, pose in moved]
            self._moving.publish(TFMessage(transforms=transforms))

    def _begin(self) -> None:
        node = self._node
        self._timer.cancel()
        if node.count_publishers("robot_description"):
            node.get_logger().info("Another node publishes robot_description, so the robot's TF is left to it.")
            return
        node.outlet(String, "robot_description", LATCHED).publish(String(data=self._description))
        fixed = [joint for joint in self._joints if joint.kind == "fixed"]
        transforms = [outgoing.transform(joint.parent, joint.child, joint.origin, node.now()) for joint in fixed]
        node.outlet(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=transforms))
        self._moving = node.outlet(TFMessage, "/tf", 20)
