import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from fod_ros import InputError
from fod_ros.wire.images import decode_colour, decode_depth

RED, GREEN, BLUE = 200, 120, 40
# That colour by BT.601.
Y, U, V = 132, 81, 168


def image(encoding, rows, height=4, width=6, padding=0, big=False):
    rows = np.asarray(rows)
    lines = [row.astype(rows.dtype.newbyteorder(">" if big else "<")).tobytes() + b"\xee" * padding for row in rows]
    return SimpleNamespace(
        encoding=encoding, height=height, width=width, step=len(lines[0]), is_bigendian=big, data=b"".join(lines)
    )


def filled(*pattern, per_row=6, kind=np.uint8):
    return np.tile(np.array(pattern, kind), (4, per_row))


def mosaic(pattern):
    return np.tile(
        np.array([{"r": RED, "g": GREEN, "b": BLUE}[letter] for letter in pattern], np.uint8).reshape(2, 2), (2, 3)
    )


COLOURED = {
    "bgr8": filled(BLUE, GREEN, RED),
    "rgb8": filled(RED, GREEN, BLUE),
    "rgba8": filled(RED, GREEN, BLUE, 255),
    "bgra8": filled(BLUE, GREEN, RED, 255),
    "rgb16": filled(RED, GREEN, BLUE, kind=np.uint16) * 256,
    "yuv422": filled(U, Y, V, Y, per_row=3),
    "yuv422_yuy2": filled(Y, U, Y, V, per_row=3),
    "nv21": np.vstack((filled(Y), filled(V, U, per_row=3)[:2])),
    "nv12": np.vstack((filled(Y), filled(U, V, per_row=3)[:2])),
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_rggb16": mosaic("rggb").astype(np.uint16) * 256,
}


@pytest.mark.parametrize("encoding", COLOURED)
@pytest.mark.parametrize(("padding", "big"), [(0, False), (5, True)])
def test_every_colour_encoding_gives_the_same_bgr(encoding, padding, big):
    decoded = decode_colour(image(encoding, COLOURED[encoding], padding=padding, big=big))
    assert decoded.shape == (4, 6, 3)
    assert np.abs(decoded.astype(int) - (BLUE, GREEN, RED)).max() <= 3


@pytest.mark.parametrize(("encoding", "kind"), [("16UC1", np.uint16), ("32FC1", np.float32)])
@pytest.mark.parametrize("big", [False, True])
def test_depth_keeps_its_values_and_its_type(encoding, kind, big):
    depth = np.arange(24, dtype=kind).reshape(4, 6) * 100
    decoded = decode_depth(image(encoding, depth, padding=3, big=big))
    assert decoded.dtype == kind
    assert (decoded == depth).all()


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def test_compressed_colour_and_depth_decode():
    colour, depth = np.full((4, 6, 3), (BLUE, GREEN, RED), np.uint8), np.full((4, 6), 1234, np.uint16)
    assert (decode_colour(SimpleNamespace(format="rgb8; png compressed bgr8", data=png(colour))) == colour).all()
    assert (
        decode_colour(SimpleNamespace(format="bayer_grbg8; png compressed ", data=png(mosaic("grbg")))) == colour
    ).all()
    assert (
        decode_depth(SimpleNamespace(format="16UC1; compressedDepth png", data=bytes(12) + png(depth))) == depth
    ).all()


def test_float_compressed_depth_is_inverse_depth():
    scale, offset = 10100.0, -1009.0
    quantised = np.array([[0, scale / 2.0 + offset]], np.uint16)
    message = SimpleNamespace(
        format="32FC1; compressedDepth", data=struct.pack("<iff", 0, scale, offset) + png(quantised)
    )
    assert decode_depth(message)[0] == pytest.approx([np.nan, 2.0], nan_ok=True)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_colour, image("bgr8", COLOURED["bgr8"][:3]), "does not fit"),
        (decode_colour, image("bgr8", filled(0)), "does not fit"),
        (decode_colour, image("bgr8", filled(0), height=0), "6x0"),
        (decode_colour, image("16UC1", filled(0)), "'16UC1'"),
        (decode_depth, image("rgb8", COLOURED["rgb8"]), "'rgb8'"),
        (decode_colour, SimpleNamespace(format="jpeg", data=b""), "whole JPEG"),
        (decode_depth, SimpleNamespace(format="16UC1; jpeg compressed", data=png(filled(0))), "lost its values"),
    ],
)
def test_a_broken_image_is_named(decode, message, cause):
    with pytest.raises(InputError, match=cause):
        decode(message)
