import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from middlebury import accuracy

from fod_ros import Camera, InputError, locate_by_stereo

FOCAL, BASELINE = 500.0, 0.12
MATRIX = np.array([[FOCAL, 0, 319.5], [0, FOCAL, 239.5], [0, 0, 1]])
LEFT = Camera(640, 480, MATRIX)
RIGHT = Camera(640, 480, MATRIX, projection=np.column_stack((MATRIX, (-FOCAL * BASELINE, 0, 0))))
FINE = 8


def texture(seed, size=(640, 480), grain=3):
    coarse = np.random.default_rng(seed).integers(0, 255, (size[1] // grain, size[0] // grain), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def pair(layers, sky=200):
    """Each layer is a box, its range and its grey levels, far ones first. Drawn finely, so that shifts are exact."""
    images = []
    for eye in (0, 1):
        canvas = np.full((480, (640 + 400) * FINE), sky, np.uint8)
        for (x1, y1, x2, y2), z, look in layers:
            left = round((400 + x1 - eye * FOCAL * BASELINE / z) * FINE)
            pixels = np.broadcast_to(look, (480, 640))[y1:y2, x1:x2].astype(np.uint8)
            canvas[y1:y2, left : left + (x2 - x1) * FINE] = cv2.resize(pixels, ((x2 - x1) * FINE, y2 - y1))
        grey = cv2.resize(canvas[:, 400 * FINE :], (640, 480), interpolation=cv2.INTER_AREA)
        noisy = grey + np.random.default_rng(eye).normal(0, 1.5, grey.shape)
        images.append(cv2.cvtColor(noisy.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR))
    return *images, LEFT, RIGHT


WALL = ((0, 0, 640, 480), 12.0, texture(0))


@given(st.floats(0.5, 6), st.integers(200, 400), st.integers(20, 230), st.integers(20, 200))
def test_an_object_of_any_size_is_placed_to_a_fraction_of_a_pixel(z, x, width, height):
    box = (x, 100, x + width, 100 + height)
    points = locate_by_stereo([box], *pair([WALL, (box, z, texture(1))]))
    assert FOCAL * BASELINE / points.xyz[0, 2] == pytest.approx(FOCAL * BASELINE / z, abs=0.35)
    assert LEFT.project(points.xyz)[0] == pytest.approx((x + width / 2 - 0.5, 100 + height / 2 - 0.5))
    assert abs(points.xyz[0, 2] - z) < 3 * points.sigma[0]


@pytest.mark.parametrize("box", [(296, 100, 306, 300), (270, 100, 330, 300), (200, 90, 400, 310)])
def test_a_thin_plain_object_against_the_sky_is_placed(box):
    points = locate_by_stereo([box], *pair([((300, 100, 303, 300), 4.7, 40)]))
    assert points.xyz[0, 2] == pytest.approx(4.7, rel=0.03)


def test_clouds_behind_a_thin_object_do_not_lend_it_their_range():
    clouds = ((0, 0, 640, 480), 1e6, 170 + texture(2, grain=16) // 5)
    assert locate_by_stereo([(280, 100, 325, 300)], *pair([clouds, ((300, 100, 304, 300), 3.0, 40)])).xyz[
        0, 2
    ] == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize(
    ("layers", "box"),
    [
        ([], (300, 200, 340, 240)),
        ([((0, 218, 640, 221), 3.0, 40)], (300, 200, 340, 240)),
        ([((0, 0, 640, 480), 2.0, np.arange(640) // 6 % 2 * 200)], (300, 200, 340, 240)),
        ([WALL, ((5, 200, 45, 240), 0.8, texture(1))], (5, 200, 45, 240)),
        ([WALL, ((400, 200, 440, 240), 0.2, texture(1))], (400, 200, 440, 240)),
        ([((20, 100, 23, 300), 1.0, 40), ((70, 100, 73, 300), 1.0, 40)], (14, 100, 30, 300)),
        ([WALL], (700, 200, 740, 240)),
        ([WALL], (300, 200, 300, 240)),
    ],
    ids=["sky", "level wire", "fence", "out of the right view", "too near", "another pole", "outside", "no width"],
)
def test_what_cannot_be_told_is_unknown(layers, box):
    points = locate_by_stereo([box], *pair(layers))
    assert np.isnan(points.xyz).all()
    assert np.isnan(points.sigma).all()


def raw_view(camera, centre, z):
    """A textured wall at `z` in the rectified frame, through the camera's real lens, by OpenCV's own model."""
    pixels = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), axis=-1).reshape(-1, 1, 2)
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    flat = undistort(pixels, camera.matrix, camera.distortion, R=camera.rotation, P=None, criteria=(3, 40, 1e-4))
    on_wall = (flat.reshape(480, 640, 2) * z + (centre, 0)) * 300 + 750
    return cv2.remap(texture(3, (1500, 1500)), on_wall.astype(np.float32), None, cv2.INTER_LINEAR)


def test_raw_images_of_a_real_wide_pair_are_ranged_in_the_left_cameras_own_frame(shared_data):
    left, right = (Camera.from_yaml(shared_data / "calibration" / f"stereo_{eye}.yaml") for eye in ("left", "right"))
    boxes = np.array([(x, y, x + 44, y + 44) for x in (150, 300, 450) for y in (90, 200, 330)])
    points = locate_by_stereo(boxes, raw_view(left, 0, 0.9), raw_view(right, 0.063373, 0.9), left, right)
    assert points.xyz @ left.rotation[2] == pytest.approx([0.9] * 9, rel=0.01)
    assert left.project(points.xyz) == pytest.approx(boxes[:, :2] + 21.5, abs=0.05)


def test_a_wrong_calibration_or_image_is_named():
    left, right, *_ = pair([WALL])
    for arguments, cause in [
        ((left, right, RIGHT, LEFT), "swapped"),
        ((left, right, LEFT, LEFT), "no horizontal baseline"),
        ((left, right[:240], LEFT, RIGHT), "640x240"),
        ((None, right, LEFT, RIGHT), "uint8"),
    ]:
        with pytest.raises(InputError, match=cause):
            locate_by_stereo([(1, 2, 30, 40)], *arguments)
    assert locate_by_stereo([], left, right, LEFT, RIGHT).xyz.shape == (0, 3)


def test_middleburys_pairs_are_ranged_accurately_and_honestly(shared_data):
    figures = accuracy([shared_data / "stereo" / name for name in ("Adirondack", "Motorcycle", "Pipes")])
    assert figures["answered"] >= 0.8
    assert figures["median_error"] <= 0.0035
    assert figures["median_sigma"] <= 0.007
    assert figures["within_two_sigma"] >= 0.9
