import json
import os
import shutil

import cv2
import numpy as np
import pytest

from fod_ros.core import resources
from fod_ros.perception.suppression import iou


def test_a_folder_is_detected_whole_though_one_photo_is_broken(fod, tmp_path, renders):
    image, truth = renders[0]
    (tmp_path / "照片" / "day 1").mkdir(parents=True)
    for name in ("a.JPG", "day 1/a.png"):
        (tmp_path / "照片" / name).write_bytes(cv2.imencode(name[-4:].lower(), image)[1].tobytes())
    (tmp_path / "照片" / "broken.jpg").write_text("not a photo")
    result = fod("detect", "照片", "--model", "cotton", "--out", "out", status=2)
    assert result["frames"] == 2
    assert "broken.jpg" in result["problems"][0]
    lines = [json.loads(line) for line in (tmp_path / "out" / "detections.jsonl").read_text().splitlines()]
    assert [line["image"] for line in lines] == ["a.JPG", "day 1/a.png"]
    assert np.median(iou(truth.boxes, np.array(lines[1]["boxes"])).max(axis=1)) > 0.8
    assert cv2.imread(str(tmp_path / "out" / "day 1" / "a.png.jpg")).shape == image.shape
    assert "nothing is overwritten" in fod("detect", "照片", "--out", "照片", status=2)["error"]


def test_a_video_gives_boxes_for_each_frame_and_a_drawn_video(fod, tmp_path, renders):
    video = cv2.VideoWriter(str(tmp_path / "row.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 480))
    for image, _ in renders:
        video.write(image)
    video.release()
    result = fod("detect", "row.mp4", "--out", "out")
    assert [bool(each["boxes"]) for each in result["results"]] == [True] * len(renders)
    assert cv2.VideoCapture(str(tmp_path / "out" / "detections.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(renders)


def test_rendered_data_can_be_scored_and_a_missed_threshold_exits_with_one(fod, tmp_path):
    fod("data", "render", "cotton_picker", "--count", 3, "--out", "set", "--set", "platform.row_length=1")
    (tmp_path / "set" / "data.yaml").write_text("val: images\nnames: [cotton]\n")
    assert fod("eval", "--data", "set", "--min-ap50", 1.01, status=1)["metrics"]["ap50"] > 0.85


def test_the_shipped_model_meets_its_accuracy_on_real_photos(fod, shared_data):
    result = fod("eval", "--model", "cotton", "--data", shared_data / "cotton")
    assert result["backend"].endswith("int8")
    assert result["metrics"]["ap50"] >= 0.78


def test_the_shipped_models_are_listed_and_small(fod):
    listed = {model["name"]: model["simulated_only"] for model in fod("models")["models"]}
    assert listed == {"coal": True, "cotton": False, "highway": True, "powerline": False}
    assert sum(path.stat().st_size for path in (resources.share() / "models").iterdir()) < 30e6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("detect nowhere.jpg", "no nowhere.jpg"),
        ("sim cotton_picker --seed x", "--seed"),
        ("detect .", "no photos"),
        ("eval --data .", "data.yaml"),
        ("sim coton_picker", "Did you mean 'cotton_picker'"),
        ("sim cotton_picker --set arm.tpi=x", "Did you mean 'tip'"),
        ("sim cotton_picker --set arm.tip=hand", "no link 'hand'"),
        ("sim cotton_picker --config nowhere.yaml", "no file"),
        ("sim cotton_picker --set sim.camera.latency_ms=900 --set platform.row_length=0.3", "will not arm"),
        ("run cotton_picker --set detector.model=nowhere.onnx", "no file"),
        ("run cotton_picker --namespace a-b", "namespace"),
        ("report nowhere.sqlite", "Cannot read"),
    ],
)
def test_bad_input_gets_one_message(fod, arguments, cause):
    assert cause in fod(*arguments.split(), status=2)["error"]


@pytest.mark.parametrize("broken", [{"MUJOCO_GL": "nonsense"}, {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json"}])
def test_no_opengl_gets_the_remedy(fod, broken):
    assert "apt install libegl1" in fod("sim", "cotton_picker", env=os.environ | broken, status=2)["error"]


def test_models_are_compared_side_by_side_in_a_report(fod, tmp_path, detector):
    fod("data", "render", "cotton_picker", "--count", 2, "--out", "set", "--set", "platform.row_length=1")
    (tmp_path / "set" / "classes.txt").write_text("cotton")
    (tmp_path / "set" / "labels" / "fod_render_00000.txt").write_text("")
    shutil.copy(detector.path, tmp_path / "<mine>.onnx")
    result = fod("eval", "--data", "set", "--model", "cotton", "--model", "<mine>.onnx")
    first, second = (each["metrics"] for each in result["models"])
    assert first == second
    assert first["f_rate"] > 0.1
    page = (tmp_path / result["report"]).read_text(encoding="utf-8")
    assert "&lt;mine&gt;" in page
    assert page.count("<figcaption>fod_render_00000.png: 0 missed") == 2
