"""Frame in to boxes out on one core, beside Ultralytics' YOLO26n. Exits with 1 if a target is missed."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from peer import PEER_PYTHON, peer_environment

CONTESTANTS = (
    "fodnet",
    "fodnet_bare_network",
    "yolo26n_openvino_int8",
    "yolo26n_openvino_int8_at_544",
    "yolo26n_pytorch",
)
LEAST_SPEED_UP = {"yolo26n_openvino_int8": 3, "yolo26n_pytorch": 10}
MOST_MEGABYTES = 300


def start(name: str, options: argparse.Namespace) -> subprocess.Popen[str]:
    ours = name.startswith("fodnet")
    python, environment = (sys.executable, None) if ours else (options.peer_python.absolute(), peer_environment())
    arguments = [name, options.model, options.photos.absolute(), *options.size.split("x")]
    command = [python, Path(__file__).with_name("contestant.py"), *arguments]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment, bufsize=1
    )


def one_round(contestant: subprocess.Popen[str]) -> dict:
    contestant.stdin.write("go\n")
    return json.loads(contestant.stdout.readline())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    parser.add_argument("--model", default="cotton")
    parser.add_argument("--size", default="640x480")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    contestants = {name: start(name, options) for name in CONTESTANTS}
    # Taking turns spreads any change in the machine's load over all of them. The first round warms up.
    rounds = [{name: one_round(each) for name, each in contestants.items()} for _ in range(options.rounds + 1)][1:]
    for contestant in contestants.values():
        contestant.communicate()
    milliseconds = {
        name: 1000 * median(time for each in rounds for time in each[name]["seconds"]) for name in CONTESTANTS
    }
    ratios = {name: time / milliseconds["fodnet"] for name, time in milliseconds.items()}
    megabytes = rounds[-1]["fodnet"]["megabytes"]
    print(json.dumps({"median_ms": milliseconds, "times_fodnet": ratios, "fodnet_peak_mb": megabytes}, indent=2))
    return int(megabytes > MOST_MEGABYTES or any(ratios[name] < least for name, least in LEAST_SPEED_UP.items()))


if __name__ == "__main__":
    sys.exit(main())
