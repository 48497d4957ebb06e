import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros import Camera, InputError

MATRIX = np.array([[430.0, 0, 305], [0, 429, 208], [0, 0, 1]])
BARREL = np.array([-0.38, 0.14, 0.001, -0.002, 0])
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [430, 0, 305, 0, 429, 208, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.38, 0.14, 1e-3, -2e-3, 0]}
"""


@given(st.floats(-0.8, 0.8), st.floats(-0.6, 0.6))
def test_rays_undo_a_strong_lens(x, y):
    pixel = cv2.projectPoints(np.array([[x, y, 1.0]]), np.zeros(3), np.zeros(3), MATRIX, BARREL)[0][:, 0]
    assert Camera(640, 480, MATRIX, BARREL).rays(pixel)[0] == pytest.approx([x, y, 1], abs=1e-4)


def test_an_equidistant_lens_maps_angle_to_radius():
    camera = Camera(640, 480, MATRIX, np.zeros(4), "equidistant")
    assert camera.rays(np.array([[305 + 430 * 0.6, 208]]))[0] == pytest.approx([np.tan(0.6), 0, 1], abs=1e-6)
    assert camera.project(np.array([[np.tan(0.6), 0, 1]]))[0] == pytest.approx([305 + 430 * 0.6, 208])


def test_a_point_behind_the_camera_has_no_pixel():
    assert np.isnan(Camera(640, 480, MATRIX).project(np.array([[0.1, 0.1, -1.0]]))).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((640, 480, np.zeros(9)), "not calibrated"),
        ((640, 480, MATRIX.T), "row-major"),
        ((240, 180, MATRIX), "resolution"),
        ((640, 480, MATRIX, BARREL, "plumbbob"), "plumb_bob"),
        ((640, 480, MATRIX, BARREL[:2]), "2 coefficients"),
    ],
)
def test_a_bad_calibration_names_its_fault(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Camera(*arguments)


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    path = tmp_path / "left.yaml"
    path.write_bytes(CALIBRATION.replace("\n", "\r\n").encode("utf-8-sig"))
    camera = Camera.from_yaml(path)
    assert (camera.matrix == MATRIX).all()
    assert (camera.distortion == BARREL).all()


def test_a_real_calibration_file_gives_its_stated_values(shared_data):
    camera = Camera.from_yaml(shared_data / "calibration" / "stereo_left.yaml")
    assert (camera.width, camera.matrix[0, 0], camera.distortion[0]) == (640, 429.85436, -0.384132)
