"""Message types without ROS: the standard ones, and ours. A bag need not carry definitions of these."""

from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from fod_ros.core import resources
from fod_ros.wire.outgoing import Outgoing

TYPES = get_typestore(Stores.ROS2_JAZZY)
for _name, _path in resources.shipped("msg", ".msg").items():
    TYPES.register(get_types_from_msg(_path.read_text(), f"fod_ros/msg/{_name}"))


def full_name(kind: str) -> str:
    """Old bags, and ROS 1, leave out the /msg/."""
    return kind.replace("/", "/msg/") if kind.count("/") == 1 else kind


def make(kind: str, **given: Any) -> Any:
    name = full_name(kind)
    if name == "geometry_msgs/msg/Quaternion":
        given.setdefault("w", 1.0)
    fields = TYPES.fielddefs[name][1]
    return TYPES.types[name](**{field: _value(node, about, given.get(field)) for field, (node, about) in fields})


def _value(node: Nodetype, about: Any, given: Any) -> Any:
    if node == Nodetype.NAME:
        return make(about) if given is None else given
    if node == Nodetype.BASE:
        return ("" if about[0] == "string" else 0) if given is None else given
    (element_node, element), length = about
    if element_node == Nodetype.NAME or element[0] == "string":
        return given or []
    return np.zeros(length * (node == Nodetype.ARRAY), element[0]) if given is None else np.asarray(given, element[0])


outgoing = Outgoing(make)
