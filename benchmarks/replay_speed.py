"""fod replay on a raw 640x480 RGB-D bag and on one ten times as long, beside the detector alone."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from frames import load_frames

from fod_ros import Camera, Detector
from fod_ros.replay.types import outgoing
from fod_ros.replay.writing import BagWriter

LEAST_SHARE, MOST_MEGABYTES, MOST_GROWTH = 0.8, 500, 1.05


def write_bag(path: Path, frames: list[np.ndarray], count: int) -> None:
    bag, depth = BagWriter(path, "/camera"), np.random.default_rng(0).integers(500, 900, (480, 640), np.uint16)
    for number in range(count):
        stamp = 10**9 + number * 10**9 // 30
        colour = outgoing.image(frames[number % len(frames)][..., ::-1], stamp, "eye")
        colour.encoding = "rgb8"
        bag.write("color/camera_info", outgoing.camera_info(Camera.ideal(640, 480, 1.2), stamp, "eye"), stamp)
        bag.write("color/image_raw", colour, stamp)
        bag.write("aligned_depth_to_color/image_raw", outgoing.image(depth, stamp, "eye"), stamp)
    bag.close()
    os.sync()


def detector_rate(frames: list[np.ndarray]) -> float:
    detector = Detector("cotton")
    detector.detect(frames[0])
    started = time.perf_counter()
    for frame in frames * 20:
        detector.detect(frame)
    return 20 * len(frames) / (time.perf_counter() - started)


def replay(bag: Path, frames: list[np.ndarray]) -> dict[str, float]:
    before, started = detector_rate(frames), time.perf_counter()
    command = [Path(sys.executable).with_name("fod"), "replay", bag, "--model", "cotton", "--report", bag / "report"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit("fod replay failed.")
    seconds, alone = time.perf_counter() - started, (before + detector_rate(frames)) / 2
    result = json.loads((bag / "report" / "results.json").read_text())
    return {
        "detector_fps": alone,
        "share": result["frames_per_second"] / alone,
        "share_with_start_and_report": result["frames"] / seconds / alone,
        "peak_mb": usage.ru_maxrss * 1024 / 1e6,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--frames", type=int, default=600, help="In the short bag. The long one takes 15 MB for each.")
    parser.add_argument("--one-core", action="store_true", help="Make the disk's work share the detector's core.")
    options, results = parser.parse_args(), []
    if options.one_core:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    frames = load_frames(options.photos)
    for count in (options.frames, 10 * options.frames):
        with tempfile.TemporaryDirectory() as folder:
            write_bag(Path(folder, "bag"), frames, count)
            results.append({"frames": count, **replay(Path(folder, "bag"), frames)})
    print(json.dumps(results, indent=2))
    short, long = results
    return int(long["share"] < LEAST_SHARE or long["peak_mb"] > min(MOST_MEGABYTES, MOST_GROWTH * short["peak_mb"]))


if __name__ == "__main__":
    sys.exit(main())
