"""From a stream of messages, one sighting of the board for each posture in which the arm stood still."""

from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from fod_ros.calibration.board import Board, Sighting
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Joints
from fod_ros.core.types import SECOND, Array
from fod_ros.motion.kinematics import Kinematics
from fod_ros.wire import incoming
from fod_ros.wire.images import decode_colour
from fod_ros.wire.ranging import Calibration

# Still for this long before and after an image, the camera's delay does not matter.
_SETTLED = SECOND // 5
_STILL = 0.002
_NEW_POSTURE = 0.05
INPUTS = ("image", "camera_info", "joint_states")


class Collector:
    """`hands` are the poses of arm.tip in the base frame. `refusals` counts the images passed over, by reason."""

    def __init__(self, calibration: Calibration, arm: Kinematics, board: Board, tell: Callable[[str], None]) -> None:
        self._calibration, self._arm, self._board, self._tell = calibration, arm, board, tell
        self._joints: deque[Joints] = deque(maxlen=4000)
        self._image: Any = None
        self._postures: list[Array] = []
        self.hands: list[Array] = []
        self.sightings: list[Sighting] = []
        self.refusals: Counter[str] = Counter()
        self.frame = ""

    def hear(self, key: str, message: Any) -> None:
        try:
            if key == "camera_info":
                self._calibration.add(message)
            elif key == "joint_states" and (joints := incoming.joints(message, self._arm.joint_names)):
                self._joints.append(joints)
            elif key == "image":
                stamp = incoming.stamp_of(message)
                if self._image and not 0 <= stamp - incoming.stamp_of(self._image) < 2 * _SETTLED:
                    self.finish()
                self._image = self._image or message
        except InputError as problem:
            self.refusals[str(problem)] += 1

    def finish(self) -> None:
        """Judges the image that was waiting for the joint states that follow it."""
        image, self._image = self._image, None
        try:
            if image:
                self._take(image)
        except InputError as problem:
            self.refusals[str(problem)] += 1

    def _take(self, message: Any) -> None:
        stamp = incoming.stamp_of(message)
        around = [joints.positions for joints in self._joints if abs(joints.stamp - stamp) <= _SETTLED]
        if not around:
            raise InputError("There were no joint states at the image's time.")
        if np.ptp(around, axis=0).max() > _STILL:
            raise InputError("The arm was moving. Hold each pose for a second.")
        posture = np.mean(around, axis=0)
        if any(np.abs(posture - taken).max() < _NEW_POSTURE for taken in self._postures):
            return
        image = decode_colour(message)
        sighting = self._board.find(image, self._calibration.camera((image.shape[1], image.shape[0])))
        if not sighting:
            raise InputError(
                "The board was not found. Check --squares, --dictionary and --legacy, and that it is in view."
            )
        self._postures.append(posture)
        self.hands.append(self._arm.tip_pose(posture))
        self.sightings.append(sighting)
        self.frame = message.header.frame_id.lstrip("/")
        self._tell(f"Pose {len(self.hands)} is taken, with {len(sighting.points)} corners. Move to the next.")
