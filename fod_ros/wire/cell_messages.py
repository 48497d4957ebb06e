"""Which of a cell's topics carries each thing, and as what message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fod_ros.core.camera import Camera
from fod_ros.core.config import CellConfig, TopicsConfig
from fod_ros.core.machine import Commands, Inputs, Joints, Odometry
from fod_ros.core.types import Frame, Truth
from fod_ros.wire.outgoing import Outgoing

DETECTIONS, TARGETS, STEPS, CONFIGURATION = "detections", "targets", "steps", "configuration"
TRUE_DETECTIONS, TRUE_TARGETS = "truth/detections", "truth/targets"
_TOPICS = TopicsConfig()


@dataclass(frozen=True)
class CellMessages:
    """Topics have their default names, as in a simulation."""

    outgoing: Outgoing
    config: CellConfig
    joint_names: Sequence[str]

    def of_reading(self, reading: Frame | Joints | Odometry | Inputs, camera: Camera) -> Iterator[tuple[str, Any]]:
        outgoing, frames, eye = self.outgoing, self.config.frames, self.config.camera.frame
        if isinstance(reading, Joints):
            yield _TOPICS.joint_states, outgoing.joint_state(reading, self.joint_names)
        elif isinstance(reading, Inputs):
            yield _TOPICS.inputs, outgoing.digital(reading.values, reading.stamp)
        elif isinstance(reading, Odometry):
            yield _TOPICS.odometry, outgoing.odometry(reading, frames)
            yield "tf", outgoing.tf(frames.fixed, frames.base, reading.pose, reading.stamp)
        else:
            yield _TOPICS.camera_info, outgoing.camera_info(camera, reading.stamp, eye)
            yield _TOPICS.depth, outgoing.image(reading.depth, reading.stamp, eye)
            yield _TOPICS.image, outgoing.image(reading.colour, reading.stamp, eye)

    def of_truth(self, truth: Truth) -> Iterator[tuple[str, Any]]:
        yield TRUE_DETECTIONS, self.outgoing.detections(truth.boxes, truth.classes, truth.depth)
        yield TRUE_TARGETS, self.outgoing.targets(truth.objects)

    def of_commands(self, commands: Commands, now: int) -> Iterator[tuple[str, Any]]:
        outgoing, config = self.outgoing, self.config
        if commands.trajectory:
            yield _TOPICS.joint_trajectory, outgoing.trajectory(commands.trajectory, self.joint_names)
        if commands.speed is not None:
            velocity = outgoing.velocity(commands.speed, now, config.frames.base, config.ros.stamped_velocity)
            yield _TOPICS.velocity, velocity
        yield _TOPICS.outputs, outgoing.digital(commands.outputs, now)
