"""locate_by_stereo on ten boxes, beside full-frame StereoSGBM on one thread; and its accuracy. Exits with 1 if slow."""

import argparse
import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from middlebury import accuracy, grid_boxes, load_pair

from fod_ros import locate_by_stereo

LEAST_SPEED_UP = 10


def time_ten_boxes(folder: Path, side: int) -> dict[str, float]:
    pair, depth = load_pair(folder)
    boxes, random = grid_boxes(depth, side)[0], np.random.default_rng(0)
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in pair[:2]]
    # The fewest disparities that hold these scenes, which we are not told.
    peer, seconds = cv2.StereoSGBM.create(0, 80, 5, 200, 800), []
    for _ in range(25):
        ten, started = random.choice(boxes, 10), time.perf_counter()
        locate_by_stereo(ten, *pair)
        between = time.perf_counter()
        peer.compute(*greys)
        seconds.append((between - started, time.perf_counter() - between))
    ours, theirs = 1000 * np.median(seconds, axis=0)
    return {"ten_boxes_ms": ours, "sgbm_ms": theirs, "speed_up": theirs / ours}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="A folder of Middlebury scenes.")
    parser.add_argument("--side", type=int, default=40, help="Of the boxes, px.")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    scenes, side = sorted(path.parent for path in options.pairs.glob("*/calib.txt")), options.side
    results = {scene.name: accuracy([scene], side) | time_ten_boxes(scene, side) for scene in scenes}
    print(json.dumps({**results, "together": accuracy(scenes, side)}, indent=2))
    return int(min(each["speed_up"] for each in results.values()) < LEAST_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
