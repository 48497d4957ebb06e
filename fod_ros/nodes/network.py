"""Who a process can talk to, and how."""

import os

from rclpy.utilities import get_rmw_implementation_identifier

from fod_ros.core import resources

_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
# Kilted renamed the variable, and warns about the old name.
_DISTROS_WITH_OLD_NAME = ("humble", "iron", "jazzy")


def set_discovery(subnet: bool) -> None:
    """Call once, before rclpy.init. Sourcing ROS exports subnet discovery unasked, so the environment has no say."""
    distro, scope = os.environ.get("ROS_DISTRO"), "subnet" if subnet else "localhost"
    for name in ("ROS_LOCALHOST_ONLY", *(() if subnet else _WAYS_OUT)):
        os.environ.pop(name, None)
    if "fastrtps" in get_rmw_implementation_identifier() and not any(map(os.environ.get, _PROFILE_VARIABLES)):
        profile = resources.share() / "config" / f"fastdds_{scope}.xml"
        os.environ[_PROFILE_VARIABLES[distro in _DISTROS_WITH_OLD_NAME]] = str(profile)
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        return
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = scope.upper()
    if distro == "humble" and not subnet:
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
