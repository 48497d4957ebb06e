"""The vehicle's URDF, with the camera and the antenna where the configuration puts them."""

from xml.etree import ElementTree

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.core import resources
from fod_ros.core.config import Mount
from fod_ros.core.errors import InputError
from fod_ros.motion.description import fix_link, read_urdf, rename_link

ANTENNA_FRAME = "gps_antenna"


def vehicle_description(config: HighwayConfig) -> str:
    (path, robot), base = read_urdf(config.patrol.urdf), config.frames.base
    if resources.is_name(config.patrol.urdf):
        rename_link(robot, "base_link", base)
    links = {link.get("name") for link in robot.findall("link")}
    if base not in links:
        raise InputError(f"{path} has no link '{base}'. Set frames.base to the vehicle's frame on the road.")
    for frame, mount in ((config.camera.frame, config.camera.mount), (ANTENNA_FRAME, Mount(xyz=config.gps.antenna))):
        if mount and frame not in links:
            ElementTree.SubElement(robot, "link", name=frame)
            fix_link(robot, base, frame, mount)
    return ElementTree.tostring(robot, encoding="unicode")
