"""The localiser node: boxes, depth and transforms in, tracked 3D targets out."""

from collections import deque
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import MarkerArray

from fod_ros import msg
from fod_ros.core.camera import Camera
from fod_ros.core.config import CellConfig
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import TransformUnknown
from fod_ros.core.types import SECOND, Detections
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.options import NodeOptions
from fod_ros.perception.localiser import Localiser
from fod_ros.wire import incoming, outgoing
from fod_ros.wire.images import decode_depth
from fod_ros.wire.markers import target_markers
from tf2_msgs.msg import TFMessage

_DEPTHS_KEPT = 16
# Boxes wait this long, in capture time, for their depth image and their transform.
_PATIENCE = SECOND // 5


class NotYet(InputError):
    """What a frame needs may still arrive."""


class LocaliserNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        super().__init__(name, namespace, options, config)
        self._config = config
        self._localiser = Localiser(config)
        self._camera: Camera | None = None
        self._calibration: tuple[Any, ...] = ()
        self._depths: deque[tuple[int, Any]] = deque(maxlen=_DEPTHS_KEPT)
        self._waiting: deque[tuple[Detections, tuple[int, int]]] = deque()
        self._targets = self.outlet(msg.Targets, "targets")
        self._markers = self.outlet(MarkerArray, "targets/markers", 1)
        self._boxes_inlet = self.inlet(msg.Detections, "detections", self._on_boxes, depth=2)
        compressed = self.topics.depth.endswith(("/compressed", "/compressedDepth"))
        self._depth_inlet = self.inlet(
            CompressedImage if compressed else Image, self.topics.depth, self._on_depth, depth=4
        )
        self.inlet(CameraInfo, self.topics.camera_info, self._on_camera_info, periodic=False)
        if config.camera.mount:
            self.inlet(Odometry, self.topics.odometry, self._on_odometry, depth=20)
        else:
            self.create_subscription(TFMessage, "/tf", lambda message: self._on_tf(message, fixed=False), 100)
            self.create_subscription(TFMessage, "/tf_static", lambda message: self._on_tf(message, fixed=True), LATCHED)

    def halt(self) -> None:
        self._waiting.clear()

    def _on_camera_info(self, info: CameraInfo) -> None:
        calibration = (info.width, info.height, *info.k, *info.d, info.binning_x, info.binning_y, info.roi)
        if calibration != self._calibration:
            self._camera, self._calibration = None, ()
            self._camera, self._calibration = incoming.camera(info), calibration

    def _on_boxes(self, message: msg.Detections) -> None:
        self._waiting.append((incoming.detections(message), (message.image_width, message.image_height)))
        self._localise_waiting()

    def _on_depth(self, message: Any) -> None:
        self._depths.append((incoming.stamp_of(message), message))
        self._localise_waiting()

    def _on_odometry(self, message: Odometry) -> None:
        frames = self._config.frames
        odometry = incoming.odometry(message, frames)
        self._localiser.transforms.add(frames.fixed, frames.base, odometry.pose, odometry.stamp)
        self._localise_waiting()

    def _on_tf(self, message: TFMessage, fixed: bool) -> None:
        for each in message.transforms:
            try:
                pose = incoming.pose(each.transform.translation, each.transform.rotation)
                self._localiser.transforms.add(
                    each.header.frame_id, each.child_frame_id, pose, None if fixed else incoming.stamp_of(each)
                )
            except InputError as problem:
                self.get_logger().warning(
                    f"Ignored the transform to {each.child_frame_id}. {problem}", throttle_duration_sec=10
                )
        self._localise_waiting()

    def _localise_waiting(self) -> None:
        while self._waiting:
            try:
                self._localise(*self._waiting[0])
            except (NotYet, TransformUnknown) as problem:
                waited = self._waiting[-1][0].stamp - self._waiting[0][0].stamp
                if 0 <= waited < _PATIENCE and len(self._waiting) <= _DEPTHS_KEPT:
                    return
                self._boxes_inlet.drop(str(problem))
            except InputError as problem:
                self._boxes_inlet.drop(str(problem))
            self._waiting.popleft()

    def _localise(self, found: Detections, size: tuple[int, int]) -> None:
        camera = self._camera
        if camera is None:
            raise NotYet(f"Waiting for a valid CameraInfo on {self.topics.camera_info}.")
        if size != (camera.width, camera.height):
            raise InputError(
                f"The image is {size[0]}x{size[1]}, but the camera is calibrated at {camera.width}x{camera.height}. "
                "Calibrate at the resolution in use."
            )
        depth = self._depth_for(found)
        tracks = self._localiser.update(found, decode_depth(depth), camera)
        self._targets.publish(outgoing.targets(tracks))
        if self._markers.get_subscription_count():
            self._markers.publish(target_markers(tracks))

    def _depth_for(self, found: Detections) -> Any:
        if not self._depths:
            raise NotYet(f"Waiting for depth on {self._depth_inlet.topic}.")
        stamp, depth = min(self._depths, key=lambda entry: abs(entry[0] - found.stamp))
        frame_time = min(self._depth_inlet.period or 0, self._boxes_inlet.period or 0)
        if 2 * abs(stamp - found.stamp) > frame_time:
            apart = (stamp - found.stamp) / SECOND
            raise NotYet(
                f"The nearest depth image is {apart:+.3f} s from the colour image. Synchronise the camera's streams."
            )
        if depth.header.frame_id != found.frame_id:
            raise InputError(
                f"Depth is in the frame '{depth.header.frame_id}' and colour in '{found.frame_id}', so they are not "
                "aligned. Turn on the driver's alignment, and set ros.topics.depth to the aligned topic."
            )
        return depth
