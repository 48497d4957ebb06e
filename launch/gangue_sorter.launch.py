"""The gangue sorter: simulated, unless sim:=false."""

from fod_ros.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe("gangue_sorter")
