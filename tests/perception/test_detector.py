import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest

from fod_ros import Detector, InputError
from fod_ros.datasets.metrics import score
from fod_ros.perception.foliage import green_shares
from fod_ros.perception.model_file import twin
from fod_ros.perception.suppression import iou


def test_the_shipped_model_finds_rendered_bolls(detector, renders):
    assert score([truth for _, truth in renders], [detector.detect(image) for image, _ in renders]).ap50 > 0.9


@pytest.mark.parametrize("size", [(1920, 1440), (333, 250), (1000, 530), (470, 640)])
def test_boxes_are_in_the_callers_pixels_at_any_size_and_shape(detector, renders, size):
    image, truth = renders[1]
    scale = min(size[0] / 640, size[1] / 480)
    fitted = cv2.resize(image, None, fx=scale, fy=scale)
    canvas = cv2.copyMakeBorder(fitted, size[1] - fitted.shape[0], 0, size[0] - fitted.shape[1], 0, cv2.BORDER_CONSTANT)
    expected = truth.boxes * scale + np.tile(np.subtract(size, fitted.shape[1::-1]), 2)
    assert np.median(iou(expected, detector.detect(canvas).boxes).max(axis=1)) > 0.8


def test_results_are_not_overwritten_by_the_next_frame(detector, renders):
    first = detector.detect(renders[0][0], stamp=7, frame_id="eye")
    boxes = first.boxes.copy()
    detector.detect(renders[1][0])
    assert (first.boxes == boxes).all()
    assert (first.stamp, first.frame_id) == (7, "eye")


def test_views_alpha_grey_and_blank_images_are_taken(detector, renders):
    image = renders[0][0]
    expected = detector.detect(image).boxes
    for variant in (image[..., ::-1].copy()[..., ::-1], cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)):
        assert (detector.detect(variant).boxes == expected).all()
    for blank in (
        np.zeros((480, 640), np.uint8),
        np.full((480, 640, 3), 255, np.uint8),
        np.zeros((1, 900, 3), np.uint8),
    ):
        assert detector.detect(blank).boxes.shape == (0, 4)


@pytest.mark.parametrize(
    "image", [None, np.zeros((48, 64, 3)), np.zeros((3, 48, 64), np.uint8), np.zeros((0, 0, 3), np.uint8)]
)
def test_what_is_not_an_image_is_refused(detector, image):
    with pytest.raises(InputError, match="detect takes"):
        detector.detect(image)


@pytest.mark.parametrize("precision", ["int8", "float"])
def test_onnx_runtime_gives_the_same_boxes(detector, renders, precision):
    other = Detector("cotton", runtime="onnxruntime", precision=precision)
    assert other.backend == f"onnxruntime cpu {precision}"
    found = detector.detect(renders[2][0])
    sure = found.boxes[found.scores > 0.7]
    assert len(sure) > 3
    assert iou(sure, other.detect(renders[2][0]).boxes).max(axis=1).min() > 0.8


def test_a_missing_device_is_an_error_and_not_a_fall_back():
    if "CUDAExecutionProvider" in __import__("onnxruntime").get_available_providers():
        pytest.skip("this machine has CUDA")
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        Detector("cotton", device="cuda")


def rewritten(source, target, old, new):
    model = onnx.load(source)
    model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new)
    onnx.save(model, target)
    return target


def test_an_int8_twin_is_used_only_if_it_has_the_same_weights(detector, tmp_path):
    path = shutil.copy(twin(detector.path, "float"), tmp_path / "mine.onnx")
    shutil.copy(detector.path, tmp_path / "mine.int8.onnx")
    assert Detector(path).info.precision == "int8"
    rewritten(detector.path, tmp_path / "mine.int8.onnx", detector.info.weights_id, "older")
    assert Detector(path).info.precision == "float"


def test_an_unusable_model_is_named(detector, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(detector.path.read_bytes()[:5000])
    (tmp_path / "empty.onnx").touch()
    rewritten(detector.path, tmp_path / "new.onnx", '"format_version":1', '"format_version":2')
    causes = {"cut.onnx": "not a readable", "empty.onnx": "Expected is", "new.onnx": "newer", "none.onnx": "no file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            Detector(tmp_path / name)
    with pytest.raises(InputError, match="Did you mean 'cotton'"):
        Detector("coton")


def test_green_share_counts_leaves_but_not_white_in_warm_or_blue_light():
    image = np.zeros((40, 160, 3), np.uint8)
    image[:, :40], image[:, 40:80], image[:, 80:120] = (150, 200, 250), (250, 220, 190), (60, 140, 70)
    image[:, 120:140], image[:, 140:] = (60, 140, 70), 255
    boxes = np.array([[x, 0, x + 40, 40] for x in (0, 40, 80, 120)], float)
    assert green_shares(image, boxes) == pytest.approx([0, 0, 1, 0.5], abs=0.1)


def test_detecting_loads_no_torch_and_tells_nobody(tmp_path):
    script = """
import sys, numpy, fod_ros
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo", "os.fork") and print(event))
fod_ros.Detector("cotton").detect(numpy.zeros((48, 64, 3), "uint8"))
print("torch" in sys.modules)
"""
    environment = {key: value for key, value in os.environ.items() if key != "CI" and "TELEMETRY" not in key}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment | {"HOME": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.stdout == "False\n", done.stderr
    # OpenVINO's telemetry would have left its client id here.
    assert list(tmp_path.iterdir()) == []
