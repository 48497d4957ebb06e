"""One detector, timed a round at a time on request. detector_speed.py runs each in its own environment."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from frames import load_frames

Detect = Callable[[np.ndarray], object]


def ours(model: str) -> Detect:
    from fod_ros import Detector

    return Detector(model, threads=1).detect


def our_bare_network(model: str, frame: np.ndarray) -> Detect:
    from fod_ros.perception.letterbox import letterbox
    from fod_ros.perception.model_file import choose_file
    from fod_ros.perception.runtimes import open_runtime

    path, info, _ = choose_file(model, "int8")
    runtime, batch = open_runtime(path, "cpu", 1, None), letterbox(frame, info.input_size)[0][None]
    return lambda _: runtime.run(batch)


def yolo26n(export: bool, size: tuple[int, int], frames: list[np.ndarray]) -> Detect:
    """With one class, like ours. Its weights are random: speed does not depend on them, as it has no NMS to feed."""
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    os.chdir(tempfile.mkdtemp())
    model = YOLO("yolo26n.yaml")
    arguments, model.model = model.model.args, DetectionModel("yolo26n.yaml", nc=1, verbose=False)
    model.model.args, model.model.task = arguments, "detect"
    if export:
        Path("images").mkdir()
        for number, frame in enumerate(frames[:16]):
            cv2.imwrite(f"images/{number}.jpg", frame)
        Path("data.yaml").write_text(f"path: {Path.cwd()}\ntrain: images\nval: images\nnames: [cotton]\n")
        model = YOLO(model.export(format="openvino", int8=True, data="data.yaml", imgsz=size), task="detect")
    model.predict(frames[0], imgsz=size, verbose=False)
    torch.set_num_threads(1)
    return lambda frame: model.predict(frame, imgsz=size, verbose=False)


def peak_megabytes() -> float:
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(peak.split()[1]) * 1024 / 1e6


def main() -> None:
    name, model, folder, width, height = sys.argv[1:]
    # Libraries print to standard output, which carries our answers.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    cv2.setNumThreads(1)
    frames = load_frames(Path(folder), (int(width), int(height)), count=20)
    detect = {
        "fodnet": lambda: ours(model),
        "fodnet_bare_network": lambda: our_bare_network(model, frames[0]),
        "yolo26n_openvino_int8": lambda: yolo26n(True, (480, 640), frames),
        "yolo26n_openvino_int8_at_544": lambda: yolo26n(True, (416, 544), frames),
        "yolo26n_pytorch": lambda: yolo26n(False, (480, 640), frames),
    }[name]()
    for _ in sys.stdin:
        seconds = []
        for frame in frames:
            started = time.perf_counter()
            detect(frame)
            seconds.append(time.perf_counter() - started)
        print(json.dumps({"seconds": seconds, "megabytes": peak_megabytes()}), file=answers)


if __name__ == "__main__":
    main()
