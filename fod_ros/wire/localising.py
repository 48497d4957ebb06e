"""The localiser as its node and a replay both run it: messages in, in any order, and tracks out."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from fod_ros.core.config import CellConfig, TopicsConfig
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import TransformHistory, TransformUnknown
from fod_ros.core.types import SECOND, Detections, Tracks
from fod_ros.perception.localiser import Localiser
from fod_ros.wire import incoming
from fod_ros.wire.channels import Channel
from fod_ros.wire.ranging import DepthRanging, NotYet, PlaneRanging, StereoRanging, usual_gap

# Boxes wait this long, in capture time, for their depth image and their transform; and this many images are kept.
_PATIENCE = SECOND // 5
_KEPT = 16


class Localising:
    """`drop` is told why a frame was given up. With a `slack` of n, everything waits n times as long."""

    def __init__(
        self,
        config: CellConfig,
        topics: TopicsConfig,
        localiser: Localiser,
        feedback: Iterable[Channel],
        emit: Callable[[Tracks], None],
        drop: Callable[[str], None],
        slack: int = 1,
    ) -> None:
        self._config, self._emit, self._drop, self._slack = config, emit, drop, slack
        self.localiser, camera = localiser, config.camera
        # A mount overrules TF, which then serves only to relate the camera's own frames.
        self._tf = TransformHistory() if camera.mount else self.localiser.transforms
        self._ranging = (
            DepthRanging(camera, topics, self._tf, _KEPT * slack)
            if camera.ranging == "depth"
            else (StereoRanging if camera.ranging == "stereo" else PlaneRanging)(camera, topics, _KEPT * slack)
        )
        self._waiting: deque[tuple[Detections, tuple[int, int]]] = deque()
        self._awaits_pose = False
        self._stamps: deque[int] = deque(maxlen=_KEPT)
        self._inputs: dict[str, Callable[[Any], None]] = {**self._ranging.inputs}
        self._inputs["tf_static"] = partial(self._on_tf, fixed=True)
        for channel in feedback:
            # With no mount, TF says where the platform is.
            if channel.name in localiser.hears and (camera.mount or channel.name != "odometry"):
                self._inputs[channel.topic] = partial(self._on_reading, channel)
        if camera.link or not camera.mount:
            self._inputs["tf"] = partial(self._on_tf, fixed=False)

    @property
    def needs(self) -> list[str]:
        """The keys of ros.topics that `hear` takes, and tf and tf_static."""
        return list(self._inputs)

    def hear(self, key: str, message: Any) -> None:
        self._inputs[key](message)
        self._localise_waiting()

    def add_boxes(self, found: Detections, size: tuple[int, int]) -> None:
        self._stamps.append(found.stamp)
        self._waiting.append((found, size))
        self._localise_waiting()

    def clear(self) -> None:
        self._waiting.clear()

    def finish(self) -> None:
        """Nothing more will arrive."""
        self._slack = 0
        self._localise_waiting()

    def _on_reading(self, channel: Channel, message: Any) -> None:
        if (reading := channel.read(message)) is not None:
            self.localiser.hear(reading)

    def _on_tf(self, message: Any, fixed: bool) -> None:
        config, ignored = self._config, ""
        for each in message.transforms:
            try:
                pose = incoming.pose(each.transform.translation, each.transform.rotation)
                link = (each.header.frame_id, each.child_frame_id, pose, None if fixed else incoming.stamp_of(each))
            except InputError as problem:
                ignored = f"Ignored the transform to {each.child_frame_id}. {problem}"
                continue
            parent, child = (name.lstrip("/") for name in link[:2])
            # Our own publication of the mount would cut the camera off from its depth frame.
            if not config.camera.mount or (parent, child) != (
                config.camera.link or config.frames.base,
                config.camera.frame,
            ):
                self._tf.add(*link)
            if config.camera.link and child not in (config.frames.base, config.camera.frame):
                self.localiser.transforms.add(*link)
        if ignored:
            raise InputError(ignored)

    def _localise_waiting(self) -> None:
        while self._waiting:
            found, size = self._waiting[0]
            try:
                if self._awaits_pose:
                    # Every message leads here, and the view is too dear to build again for each.
                    self.localiser.pose_at(found)
                tracks = self.localiser.update(found, self._ranging.view(found, size, usual_gap(list(self._stamps))))
            except InputError as problem:
                self._awaits_pose = type(problem) is TransformUnknown
                waited = self._waiting[-1][0].stamp - found.stamp
                may_come = type(problem) in (NotYet, TransformUnknown) and len(self._waiting) <= _KEPT * self._slack
                if may_come and 0 <= waited < _PATIENCE * self._slack:
                    return
                self._drop(str(problem))
            else:
                self._awaits_pose = False
                self._emit(tracks)
            self._waiting.popleft()
