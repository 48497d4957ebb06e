import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from shapes import settings, write_shapes

from fod_ros import Detector
from fod_ros.training.architectures import ARCHITECTURES
from fod_ros.training.checkpoint import Checkpoint

SMALL = settings(pretrained=False, batch=8, crop=96, final_crop=128, mixup=0)
NARROW = settings(width=0.125, depth=0.33, batch=8)
TINY = settings(pretrained=False, batch=4, input_size=64)


def test_a_folder_of_photos_becomes_a_model_that_finds_its_classes(fod, tmp_path):
    write_shapes(tmp_path / "shapes")
    trained = fod("train", "--data", "shapes", "--steps", 350, "--out", "run", "--threads", 1, *SMALL)
    scored = fod("eval", "--model", trained["model"], "--data", "shapes", "--split", "test")
    assert scored["backend"].endswith("int8")
    assert min(scored["metrics"]["ap50"], scored["metrics"]["recall"]) >= 0.85

    assert "--resume" in fod("train", "--data", "shapes", "--out", "run", status=2)["error"]
    tuned = fod("train", "--data", "shapes", "--from", "run", "--steps", 2, "--out", "tuned", "--threads", 1)
    assert tuned["ap50"]["float"] > 0.8
    fod("export", "run", "--out", "again.onnx")
    info = Detector(tmp_path / "again.onnx").info
    assert (info.classes, info.simulated_only) == (("disc", "square"), True)


def test_the_shipped_model_is_fine_tuned_to_new_classes_from_unsplit_labelimg_files(fod, tmp_path):
    write_shapes(tmp_path / "shapes", [("train", 40)], names=("圆", "方块"))
    fod("data", "convert", "shapes", "--to", "voc", "--out", "照片")
    (tmp_path / "照片/ImageSets/Main/train.txt").unlink()
    small = settings(input_size=128, batch=8, mixup=0)
    trained = fod("train", "--data", "照片", "--from", "cotton", "--steps", 350, "--out", "run", "--threads", 1, *small)
    assert set(Detector(tmp_path / trained["model"]).classes) == {"圆", "方块"}
    held_back = fod("eval", "--model", trained["model"], "--data", "照片", "--split", "val")
    assert held_back["images"] == 6
    assert held_back["metrics"]["ap50"] > 0.8


@pytest.mark.parametrize(
    "arch", [pytest.param(name, marks=[pytest.mark.acceptance] * (name != "yolov3-m")) for name in [*ARCHITECTURES][1:]]
)
def test_each_architecture_learns_a_small_set_and_keeps_it_through_export(fod, tmp_path, arch):
    write_shapes(tmp_path / "shapes", [("train", 60), ("val", 10), ("test", 20)])
    gentle = settings(rate=0.006, zoom=1.2, mosaic=0.2)
    trained = fod("train", "--arch", arch, "--data", "shapes", "--steps", 450, "--threads", 1, *NARROW, *gentle)
    scored = fod("eval", "--model", trained["model"], "--data", "shapes", "--split", "test")
    print(arch, trained["ap50"], scored["backend"], scored["metrics"]["ap50"])
    assert min(*trained["ap50"].values(), scored["metrics"]["ap50"]) >= 0.9


def test_two_processes_share_a_run_through_torchrun(tmp_path):
    write_shapes(tmp_path / "shapes")
    tools, arguments = Path(sys.executable).parent, ["--data", "shapes", "--minutes", "0.02", "--out", "run", "--json"]
    launcher = [tools / "torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", "--no-python", tools / "fod"]
    done = subprocess.run(
        [
            *launcher,
            "train",
            "--from",
            "cotton",
            *arguments,
            *settings(batch=8, input_size=64, frozen_share=0.5, subdivisions=2),
        ],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "2 x cpu" in done.stderr
    assert Detector(tmp_path / json.loads(done.stdout)["model"]).classes == ("disc", "square")


def test_a_killed_run_is_resumed(fod, tmp_path):
    write_shapes(tmp_path / "shapes")
    command = [Path(sys.executable).with_name("fod"), "train", "--data", "shapes", "--steps", "40", "--out", "run"]
    with subprocess.Popen([*command, *TINY], cwd=tmp_path) as training:
        while not (tmp_path / "run" / "checkpoint.safetensors").exists() and training.poll() is None:
            time.sleep(0.01)
        training.send_signal(signal.SIGKILL)
    assert Checkpoint.load(tmp_path / "run").run.step < 40
    assert fod("train", "--resume", "run", "--threads", 1)["steps"] == 40


def test_an_ablation_is_one_command_and_carries_on_where_it_stopped(fod, tmp_path):
    write_shapes(tmp_path / "shapes", [("train", 8), ("val", 4)])
    command = ("ablate", "highway", "--data", "shapes", "--out", "out", "--steps", 2, "--seeds", 2, *NARROW, *TINY)
    baseline, paper = fod(*command, "--only", "yolov5s", "--only", "roadnetv2")["variants"]
    assert (baseline["name"], len(paper["ap50"]["seeds"])) == ("yolov5s", 2)
    assert paper["parameters"] < baseline["parameters"]
    assert paper["ap50"]["gain"] == pytest.approx(paper["ap50"]["mean"] - baseline["ap50"]["mean"])
    written = (tmp_path / "out/roadnetv2/seed-1/model.onnx").stat().st_mtime_ns
    assert fod(*command, "--only", "roadnetv2")["variants"][0]["ap"]["seeds"] == paper["ap"]["seeds"]
    assert (tmp_path / "out/roadnetv2/seed-1/model.onnx").stat().st_mtime_ns == written
    assert "other settings" in fod(*command, "--set", "rate=0.1", status=2)["error"]
    assert "differ in paste" in fod(*command, "--set", "paste=0", status=2)["error"]
