"""Which of a simulated cell's topics carries each thing, and as what message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fod_ros.core.camera import Camera
from fod_ros.core.config import CellConfig, TopicsConfig
from fod_ros.core.machine import Commands, Odometry, Reading
from fod_ros.core.types import Frame, Tracks, Truth
from fod_ros.wire.channels import Wiring
from fod_ros.wire.outgoing import Outgoing

DETECTIONS, TARGETS, STEPS, EVENTS, CONFIGURATION = "detections", "targets", "steps", "events", "configuration"
TRUE_DETECTIONS, TRUE_TARGETS = "truth/detections", "truth/targets"
_TOPICS = TopicsConfig()


@dataclass(frozen=True)
class CellMessages:
    """Topics have their default names, as in a simulation."""

    outgoing: Outgoing
    config: CellConfig
    wiring: Wiring

    def of_reading(self, reading: Reading, cameras: Sequence[Camera]) -> Iterator[tuple[str, Any]]:
        outgoing, frames, stamp = self.outgoing, self.config.frames, reading.stamp
        if isinstance(reading, Frame):
            yield from self._of_frame(reading, cameras)
            return
        channel = self.wiring.channel(reading.source)
        yield _TOPICS.named(channel.topic), channel.write(outgoing, reading, stamp)
        if isinstance(reading, Odometry):
            yield "tf", outgoing.tf(frames.fixed, frames.base, reading.pose, stamp)
        elif isinstance(reading, Tracks) and channel.topic != TARGETS:
            yield TARGETS, outgoing.targets(reading)

    def of_truth(self, truth: Truth) -> Iterator[tuple[str, Any]]:
        yield TRUE_DETECTIONS, self.outgoing.detections(truth.boxes, truth.classes, truth.image)
        yield TRUE_TARGETS, self.outgoing.targets(truth.objects)

    def of_commands(self, commands: Commands, now: int) -> Iterator[tuple[str, Any]]:
        for topic, message in self.wiring.messages(self.outgoing, commands, now):
            yield _TOPICS.named(topic), message

    def _of_frame(self, frame: Frame, cameras: Sequence[Camera]) -> Iterator[tuple[str, Any]]:
        # Both of a stereo pair's images name the left camera's frame, as stereo_image_proc expects.
        outgoing, when = self.outgoing, (frame.stamp, self.config.camera.frame)
        yield _TOPICS.camera_info, outgoing.camera_info(cameras[0], *when)
        if frame.depth is not None:
            yield _TOPICS.depth, outgoing.image(frame.depth, *when)
        if frame.right is not None:
            yield _TOPICS.named("right_info"), outgoing.camera_info(cameras[1], *when)
            yield _TOPICS.right_image, outgoing.image(frame.right, *when)
        yield _TOPICS.image, outgoing.image(frame.colour, *when)
