"""What two real cameras add to a pair of exact renders."""

from dataclasses import replace

import cv2

from fod_ros.core.types import Array, Frame

_BLUR_PX = 0.65
_RIGHT_GAIN = 0.94


def through_a_lens(exact: Frame) -> Frame:
    """Both are a little soft, and they are not exposed alike."""

    def soft(image: Array) -> Array:
        return cv2.GaussianBlur(image, (3, 3), _BLUR_PX)

    right = None if exact.right is None else cv2.convertScaleAbs(soft(exact.right), alpha=_RIGHT_GAIN)
    return replace(exact, colour=soft(exact.colour), right=right)
