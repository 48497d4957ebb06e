"""Image and CompressedImage messages to arrays, by the messages' own fields."""

from typing import Any

import cv2
import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.types import Array

MAX_PIXELS = 2**26
# Type, channels, and the conversion to BGR. OpenCV names a Bayer pattern by its second row, ROS by its first.
_COLOUR: dict[str, tuple[str, int, int | None]] = {
    **{
        f"{name}{bits}": (kind, channels, conversion)
        for bits, kind in ((8, "u1"), (16, "u2"))
        for name, channels, conversion in (
            ("bgr", 3, None),
            ("rgb", 3, cv2.COLOR_RGB2BGR),
            ("bgra", 4, cv2.COLOR_BGRA2BGR),
            ("rgba", 4, cv2.COLOR_RGBA2BGR),
            ("mono", 1, cv2.COLOR_GRAY2BGR),
            ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
            ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
            ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
        )
    },
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2BGR),
    "8UC3": ("u1", 3, None),
    "8UC4": ("u1", 4, cv2.COLOR_BGRA2BGR),
    **dict.fromkeys(("uyvy", "yuv422"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), ("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
}
_DEPTH = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
_DEPTH_HEADER_BYTES = 12


def decode_colour(message: Any) -> Array:
    """8-bit BGR. A bgr8 message is viewed, not copied."""
    if hasattr(message, "format"):
        # The calibration describes the sensor's own orientation, so an EXIF tag must not turn the image.
        image = _decompress(message.data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        source = message.format.split(";")[0].strip()
        is_mosaic = source.startswith("bayer") and source in _COLOUR and "bgr" not in message.format.partition(";")[2]
        return cv2.cvtColor(image[..., 0], _COLOUR[source][2] or 0) if is_mosaic else image
    if message.encoding not in _COLOUR:
        raise InputError(f"The colour image's encoding is '{message.encoding}'. {choices(message.encoding, _COLOUR)}")
    kind, channels, conversion = _COLOUR[message.encoding]
    # These have a plane of chroma, half as tall, below the image.
    rows = message.height * 3 // 2 if message.encoding.startswith("nv") else message.height
    image = _pixels(message, kind, channels, rows)
    if kind == "u2":
        image = cv2.convertScaleAbs(image, alpha=255 / 65535)
    try:
        return image if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error:
        raise InputError(
            f"A {message.encoding} image cannot be {message.width}x{message.height}. Check the driver."
        ) from None


def decode_depth(message: Any) -> Array:
    """uint16 millimetres or float metres, as REP 118 has them."""
    if not hasattr(message, "format"):
        if message.encoding not in _DEPTH:
            raise InputError(f"The depth image's encoding is '{message.encoding}'. {choices(message.encoding, _DEPTH)}")
        return _pixels(message, _DEPTH[message.encoding], 1, message.height)
    if "rvl" in message.format:
        raise InputError("RVL depth is not supported. Set the publisher's compressedDepth format to png.")
    header = _DEPTH_HEADER_BYTES if "compressedDepth" in message.format else 0
    depth = _decompress(memoryview(message.data)[header:], cv2.IMREAD_UNCHANGED)
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise InputError(f"Depth compressed as '{message.format}' has lost its values. Use compressedDepth.")
    if header and message.format.startswith("32FC1"):
        scale, offset = np.frombuffer(message.data, "<f4", 2, offset=4)
        return np.where(depth > 0, scale / (depth.astype(np.float32) - offset), np.float32(np.nan))
    return depth


def _pixels(message: Any, kind: str, channels: int, rows: int) -> Array:
    element = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    row_bytes, data = message.width * channels * element.itemsize, np.frombuffer(message.data, np.uint8)
    if not 0 < message.width * message.height <= MAX_PIXELS:
        raise InputError(f"The image is {message.width}x{message.height}. It must have 1 to {MAX_PIXELS} pixels.")
    if message.step < row_bytes or len(data) < message.step * (rows - 1) + row_bytes:
        raise InputError(
            f"A {message.width}x{message.height} {message.encoding} image does not fit in {len(data)} bytes "
            f"with a step of {message.step}. Check the publisher."
        )
    strides = (message.step, channels * element.itemsize, element.itemsize)
    image = np.ndarray((rows, message.width, channels), element, data, strides=strides).astype(kind, copy=False)
    return image[..., 0] if channels == 1 else image


def _decompress(data: Any, flags: int) -> Array:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise InputError("A compressed image is not a whole JPEG or PNG. Check the publisher.")
    return image
