"""Finding, among the messages so far, the depth image, the stereo pair or the image that goes with a frame's boxes."""

from collections import deque
from itertools import pairwise
from statistics import median
from typing import Any

from fod_ros.core.camera import Camera
from fod_ros.core.config import CameraConfig, TopicsConfig, named_as_rectified
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import TransformHistory
from fod_ros.core.types import SECOND, Detections
from fod_ros.perception.registration import Registration
from fod_ros.perception.views import DepthView, PlaneView, StereoView, View
from fod_ros.wire import incoming
from fod_ros.wire.images import decode_colour, decode_depth

# Cameras that fire further apart than this see a moving scene shifted, which would be read as range.
_STEREO_SKEW = SECOND // 200


class NotYet(InputError):
    """What a frame needs may still arrive."""


def usual_gap(stamps: list[int]) -> int:
    return int(median([later - earlier for earlier, later in pairwise(stamps) if later > earlier] or [0]))


class Recent:
    """A topic's latest images, still undecoded."""

    def __init__(self, what: str, topic: str, kept: int) -> None:
        self._what, self._topic = what, topic
        self._images: deque[tuple[int, Any]] = deque(maxlen=kept)

    def add(self, message: Any) -> None:
        self._images.append((incoming.stamp_of(message), message))

    @property
    def period(self) -> int:
        return usual_gap([stamp for stamp, _ in self._images])

    def near(self, wanted: int, within: int) -> Any:
        if not self._images:
            raise NotYet(f"Waiting for the {self._what} image on {self._topic}.")
        stamp, message = min(self._images, key=lambda entry: abs(entry[0] - wanted))
        if abs(stamp - wanted) > within:
            # Once a later one has come, this one never will.
            raise (NotYet if self._images[-1][0] < wanted else InputError)(
                f"The nearest {self._what} image is {(stamp - wanted) / SECOND:+.3f} s from the colour image. "
                "Synchronise the camera's streams."
            )
        return message


class Calibration:
    """A CameraInfo topic's camera, validated once for each change."""

    def __init__(self, topic: str, rectified: bool) -> None:
        self._topic, self._rectified = topic, rectified
        self._camera: Camera | None = None
        self._values: tuple[Any, ...] = ()

    def add(self, info: Any) -> None:
        values = (info.width, info.height, *info.k, *info.d, *info.r, *info.p, info.binning_x, info.binning_y, info.roi)
        if values != self._values:
            self._camera, self._values = None, ()
            camera = incoming.camera(info)
            self._camera, self._values = camera.rectified if self._rectified else camera, values

    def camera(self, size: tuple[int, int] | None = None) -> Camera:
        camera = self._camera
        if camera is None:
            raise NotYet(f"Waiting for a valid CameraInfo on {self._topic}.")
        if size and size != (camera.width, camera.height):
            raise InputError(
                f"The image is {size[0]}x{size[1]}, but the camera is calibrated at {camera.width}x{camera.height}. "
                "Calibrate at the resolution in use."
            )
        return camera


class DepthRanging:
    """`inputs` takes each message, by its key in ros.topics."""

    def __init__(self, config: CameraConfig, topics: TopicsConfig, transforms: TransformHistory, kept: int) -> None:
        self._colour = Calibration(topics.camera_info, config.is_rectified(topics.image))
        self._own = Calibration(topics.named("depth_info"), named_as_rectified(topics.depth))
        self._depths, self._transforms = Recent("depth", topics.depth, kept), transforms
        self._registration: Registration | None = None
        self.inputs = {"camera_info": self._colour.add, "depth": self._depths.add, "depth_info": self._own.add}

    def view(self, found: Detections, size: tuple[int, int], period: int) -> View:
        camera = self._colour.camera(size)
        message = self._depths.near(found.stamp, min(period, self._depths.period) // 2)
        frame = message.header.frame_id
        if frame.lstrip("/") == found.frame_id.lstrip("/"):
            return DepthView(decode_depth(message), camera)
        try:
            cameras, pose = (self._own.camera(), camera), self._transforms.lookup(found.frame_id, frame, found.stamp)
        except InputError as lack:
            raise NotYet(
                f"Depth is in the frame '{frame}' and colour in '{found.frame_id}', so they are not aligned, and "
                f"registering them needs the depth camera's calibration and transform. {lack}"
            ) from None
        if not self._registration or self._registration.cameras != cameras:
            self._registration = Registration(*cameras)
        return DepthView(self._registration.apply(decode_depth(message), pose), camera)


class StereoRanging:
    """`inputs` takes each message, by its key in ros.topics."""

    def __init__(self, config: CameraConfig, topics: TopicsConfig, kept: int) -> None:
        self._left_eye = Calibration(topics.camera_info, config.is_rectified(topics.image))
        self._right_eye = Calibration(topics.named("right_info"), config.is_rectified(topics.right_image))
        self._lefts, self._rights = Recent("left", topics.image, kept), Recent("right", topics.right_image, kept)
        self.inputs = {
            "camera_info": self._left_eye.add,
            "right_info": self._right_eye.add,
            "image": self._lefts.add,
            "right_image": self._rights.add,
        }

    def view(self, found: Detections, size: tuple[int, int], period: int) -> View:
        cameras = self._left_eye.camera(size), self._right_eye.camera()
        pair = self._lefts.near(found.stamp, 0), self._rights.near(found.stamp, _STEREO_SKEW)
        return StereoView(decode_colour(pair[0]), decode_colour(pair[1]), *cameras)


class PlaneRanging:
    """`inputs` takes each message, by its key in ros.topics."""

    def __init__(self, config: CameraConfig, topics: TopicsConfig, kept: int) -> None:
        assert config.mount
        self._eye, self._mount = Calibration(topics.camera_info, config.is_rectified(topics.image)), config.mount.pose
        self._images = Recent("colour", topics.image, kept)
        self.inputs = {"camera_info": self._eye.add, "image": self._images.add}

    def view(self, found: Detections, size: tuple[int, int], period: int) -> View:
        camera = self._eye.camera(size)
        return PlaneView(decode_colour(self._images.near(found.stamp, 0)), camera, self._mount)
