"""Image published to boxes received, through the detector node at 30 Hz, beside the detector alone.

Exits with 1 if the node adds more than 4 ms, loses a frame or exceeds 300 MB.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import rclpy
from frames import load_frames
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from fod_ros import Detector, msg
from fod_ros.nodes.graph import NODE_ENVIRONMENT, Graph
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.network import set_discovery
from fod_ros.wire import incoming

PERIOD = 1 / 30
WARM_UP_FRAMES = 30
MOST_ADDED_MS = 4
MOST_MEGABYTES = 300


def alone(model: str, frames: list[np.ndarray], count: int, period: float) -> float:
    """The median, in ms. A core that sleeps between frames is slower than one in a tight loop."""
    detector, seconds = Detector(model), []
    for number in range(WARM_UP_FRAMES + count):
        started = time.perf_counter()
        detector.detect(frames[number % len(frames)])
        seconds.append(time.perf_counter() - started)
        time.sleep(max(0, period - seconds[-1]))
    return 1000 * float(np.median(seconds[WARM_UP_FRAMES:]))


def through_node(frames: list[np.ndarray], count: int, reliability: ReliabilityPolicy) -> list[float]:
    node, executor = rclpy.create_node("camera", start_parameter_services=False), SingleThreadedExecutor()
    executor.add_node(node)
    received: dict[int, float] = {}
    images = node.create_publisher(Image, "camera/color/image_raw", QoSProfile(depth=5, reliability=reliability))
    node.create_subscription(
        msg.Detections, "detections", lambda boxes: received.update({incoming.stamp_of(boxes): time.perf_counter()}), 10
    )

    def send(frame: np.ndarray) -> tuple[int, float]:
        stamp = time.time_ns()
        message = outgoing.image(frame, stamp, "camera")
        sent = time.perf_counter()
        images.publish(message)
        while (left := sent + PERIOD - time.perf_counter()) > 0:
            executor.spin_once(timeout_sec=left)
        return stamp, sent

    deadline = time.monotonic() + 30
    while len(received) < WARM_UP_FRAMES and time.monotonic() < deadline:
        send(frames[0])
    sent = dict(send(frames[number % len(frames)]) for number in range(count))
    executor.spin_once(timeout_sec=0.2)
    node.destroy_node()
    return [received[stamp] - started for stamp, started in sent.items() if stamp in received]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model", default="cotton")
    parser.add_argument("--size", default="640x480")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--stock-camera", action="store_true", help="publish without our Fast DDS profile")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    frames = load_frames(options.photos, tuple(map(int, options.size.split("x"))))
    alone_ms, tight_ms = (alone(options.model, frames, options.frames, period) for period in (PERIOD, 0))

    command = Graph("detector", assignments=(f"detector.model={options.model}",)).commands()["detector"]
    detector = subprocess.Popen(command, env=NODE_ENVIRONMENT | os.environ)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if not options.stock_camera:
        set_discovery(subnet=False)
    rclpy.init()
    results = {}
    try:
        for reliability in (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT):
            times = 1000 * np.array(through_node(frames, options.frames, reliability))
            middle, worst = np.percentile(times, (50, 99)) if len(times) else (np.inf, np.inf)
            lost = options.frames - len(times)
            results[reliability.name.lower()] = {
                "median_ms": middle,
                "p99_ms": worst,
                "added_ms": middle - alone_ms,
                "lost": lost,
            }
        megabytes = psutil.Process(detector.pid).memory_info().rss / 1e6
    finally:
        detector.terminate()
        detector.wait()
    print(
        json.dumps(
            {"detector_alone_ms": alone_ms, "in_a_tight_loop_ms": tight_ms, **results, "node_mb": megabytes}, indent=2
        )
    )
    return int(
        megabytes > MOST_MEGABYTES or any(each["added_ms"] > MOST_ADDED_MS or each["lost"] for each in results.values())
    )


if __name__ == "__main__":
    sys.exit(main())
