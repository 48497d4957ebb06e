"""The robot's URDF with what Gazebo needs added: masses, its tie to the world, and the cameras."""

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring

import numpy as np
from transforms3d.euler import mat2euler

from fod_ros.core.camera import Camera
from fod_ros.core.types import Array
from fod_ros.motion.description import rename_link, root_links
from fod_ros.sim.scene import RAIL, Scene

# Gazebo's cameras look along x with z up.
_OPTICAL_TO_GAZEBO = np.array(((0, -1, 0, 0), (0, 0, -1, 0), (1, 0, 0, 0), (0, 0, 0, 1)), float)
_TOKEN_MASS, _TOKEN_BASE_MASS = 0.01, 50.0
_RAIL_LIMITS = {"lower": "-1e5", "upper": "1e5", "velocity": "100", "effort": "1e5"}


def add(parent: Element, tag: str, content: Any = None, **attributes: str) -> Element:
    """A mapping becomes children, and anything else text."""
    element = SubElement(parent, tag, attributes)
    if isinstance(content, dict):
        for key, value in content.items():
            add(element, key, value)
    elif isinstance(content, bool):
        element.text = str(content).lower()
    elif content is not None:
        element.text = " ".join(map(str, np.ravel(content).tolist()))
    return element


def pose_of(matrix: Array) -> tuple[float, ...]:
    return (*matrix[:3, 3].tolist(), *mat2euler(matrix[:3, :3]))


def linear(colour: Any) -> tuple[float, ...]:
    """Gazebo lights in linear units, and a scene's colours are sRGB. Gives RGBA."""
    shown = np.broadcast_to(colour, 3)
    return (*np.where(shown < 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4).tolist(), 1)


def gazebo_robot(scene: Scene, sensors: Iterable[Element]) -> Element:
    robot = fromstring(scene.robot)
    rename_link(robot, "world", "urdf_world")
    # Users' URDFs bring plugins and meshes of their own, which may need a network or a ROS.
    for part in (*robot.findall("gazebo"), *robot.findall("transmission"), *robot.findall("ros2_control")):
        robot.remove(part)
    for colour in robot.iter("color"):
        colour.set("rgba", " ".join(map(str, linear(np.array(colour.get("rgba", "1 1 1").split()[:3], float)))))
    (base,) = root_links(robot)
    for link in robot.findall("link"):
        for part in [part for part in link if part.find("geometry/mesh") is not None]:
            link.remove(part)
        # Gazebo drops a link that has no mass.
        if not any(float(mass.get("value", 0)) for mass in link.findall("inertial/mass")):
            _weigh(link, _TOKEN_BASE_MASS if link.get("name") == base else _TOKEN_MASS)
    for joint in robot.findall("joint[@type='fixed']"):
        add(robot, "gazebo", {"preserveFixedJoint": True}, reference=joint.get("name", ""))
    if scene.base != "free":
        SubElement(robot, "link", name="world")
        tie = SubElement(robot, "joint", name=RAIL, type="prismatic" if scene.base == "rail" else "fixed")
        SubElement(tie, "parent", link="world")
        SubElement(tie, "child", link=base)
        if scene.base == "rail":
            SubElement(tie, "axis", xyz="1 0 0")
            SubElement(tie, "limit", _RAIL_LIMITS)
    SubElement(robot, "gazebo", reference=base).extend(sensors)
    return robot


def camera_sensor(
    name: str, kind: str, topic: str, frame: str, camera: Camera, pose: Array, clip: tuple[float, float], rate: float
) -> Element:
    """At a rate of 0, it takes a picture when its topic's /trigger is published."""
    sensor = Element("sensor", name=name, type=kind)
    lens = {
        "horizontal_fov": 2 * np.arctan(camera.width / 2 / camera.matrix[0, 0]),
        "image": {"width": camera.width, "height": camera.height, "format": "R8G8B8", "anti_aliasing": 0},
        "clip": {"near": clip[0], "far": clip[1]},
        "optical_frame_id": frame,
        **({} if rate else {"triggered": True, "trigger_topic": f"{topic}/trigger"}),
    }
    about = {"pose": pose_of(pose @ _OPTICAL_TO_GAZEBO), "topic": topic, "update_rate": rate, "camera": lens}
    for key, value in {**about, "gz_frame_id": frame, "always_on": True}.items():
        add(sensor, key, value)
    return sensor


def _weigh(link: Element, mass: float) -> None:
    for old in link.findall("inertial"):
        link.remove(old)
    inertial, moment = SubElement(link, "inertial"), str(mass / 100)
    SubElement(inertial, "mass", value=str(mass))
    SubElement(inertial, "inertia", ixx=moment, iyy=moment, izz=moment, ixy="0", ixz="0", iyz="0")
