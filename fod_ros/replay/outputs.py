"""What a replay can write beside its report: an annotated video, a bag of its results, and frames to label."""

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from fod_ros.core.config import TopicsConfig
from fod_ros.core.machine import Commands
from fod_ros.core.transforms import TransformHistory, TransformUnknown
from fod_ros.core.types import Array, Detections, Tracks
from fod_ros.perception.drawing import Film, draw_boxes
from fod_ros.replay.labels import FrameExport
from fod_ros.replay.types import make, outgoing
from fod_ros.replay.writing import BagWriter
from fod_ros.wire.cell_messages import DETECTIONS, TARGETS
from fod_ros.wire.channels import Wiring
from fod_ros.wire.markers import target_markers


@dataclass(frozen=True)
class Wanted:
    video: Path | None = None
    bag: Path | None = None
    frames: Path | None = None
    frames_format: str = "voc"
    every: int = 1


class Outputs(ExitStack):
    """The bag's topics are under /replay, so that playing it cannot move a machine."""

    def __init__(self, wanted: Wanted, classes: tuple[str, ...], rate: float, simulated: bool) -> None:
        super().__init__()
        self._classes, self._eye = classes, ""
        self._bag = wanted.bag and self.enter_context(closing(BagWriter(wanted.bag, "/replay")))
        self._film = wanted.video and self.enter_context(closing(Film(wanted.video, rate)))
        self._frames = wanted.frames and self.enter_context(
            closing(FrameExport(wanted.frames, wanted.frames_format, wanted.every, classes, simulated))
        )

    def frame(self, number: int, time: int, image: Array, found: Detections) -> None:
        self._eye = found.frame_id
        if self._frames:
            self._frames.add(number, image, found)
        picture = draw_boxes(image, found, self._classes) if self._film or self._bag else image
        if self._film:
            self._film.add(picture)
        if self._bag:
            header, jpeg = outgoing.header(found.stamp, found.frame_id), cv2.imencode(".jpg", picture)[1]
            drawn = make("sensor_msgs/CompressedImage", header=header, format="bgr8; jpeg compressed bgr8", data=jpeg)
            self._bag.write("detections/image/compressed", drawn, time)
            self._bag.write(DETECTIONS, outgoing.detections(found, self._classes, image), time)

    def tracks(self, time: int, tracks: Tracks, transforms: TransformHistory) -> None:
        if self._bag:
            self._bag.write(TARGETS, outgoing.targets(tracks), time)
            self._bag.write("targets/markers", target_markers(outgoing, tracks), time)
            with suppress(TransformUnknown):
                pose = transforms.lookup(tracks.frame_id, self._eye, tracks.stamp)
                self._bag.write("tf", outgoing.tf(tracks.frame_id, self._eye, pose, tracks.stamp), time)

    def commands(self, time: int, now: int, commands: Commands, wiring: Wiring) -> None:
        if self._bag:
            for topic, message in wiring.messages(outgoing, commands, now):
                self._bag.write(TopicsConfig().named(topic), message, time)
