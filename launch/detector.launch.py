"""The detector alone: images in, boxes out."""

from fod_ros.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe("detector")
