"""On one core: the AP50 of YOLO26n after 30 CPU-minutes from scratch, and of all of fod train in a fifth of that."""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from peer import PEER_PYTHON, peer_environment

from fod_ros import Detections
from fod_ros.datasets.metrics import evaluate
from fod_ros.datasets.reading import read_dataset

PEER_MINUTES = 30
# Of our fifth, this much is left for starting, reading the photos and exporting.
OVERHEAD_MINUTES = 1.0


def cpu_minutes_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) / 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A folder with a data.yaml.")
    parser.add_argument("--out", type=Path, default=Path("runs/training-speed"), help="The peer's result is kept here.")
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"], out = "1", options.out.absolute()
    if not (out / "peer.json").exists():
        # Ultralytics writes its caches among the labels.
        shutil.copytree(options.data, out / "data", dirs_exist_ok=True)
        script, data = Path(__file__).with_name("peer_training.py"), out / "data" / "data.yaml"
        command = [options.peer_python.absolute(), script, data, str(PEER_MINUTES), out]
        subprocess.run(command, env=peer_environment(), stdout=sys.stderr, check=True)
    peer = json.loads((out / "peer.json").read_text())
    samples = read_dataset(options.data, ["val"]).samples
    rows = (np.reshape(peer["found"][sample.photo.name], (-1, 6)) for sample in samples)
    found = (Detections(each[:, :4], each[:, 4], each[:, 5].astype(int)) for each in rows)
    peer_ap50 = evaluate(lambda _: next(found), samples).ap50

    before, minutes = cpu_minutes_of_children(), str(PEER_MINUTES / 5 - OVERHEAD_MINUTES)
    shutil.rmtree(out / "fodnet", ignore_errors=True)
    arguments = ["--data", options.data, "--minutes", minutes, "--seed", options.seed, "--out", out / "fodnet"]
    command = [Path(sys.executable).with_name("fod"), "train", *arguments, "--device", "cpu", "--json"]
    ap50 = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["ap50"]
    ours = {"cpu_minutes": cpu_minutes_of_children() - before, "ap50": ap50}
    theirs = {"cpu_minutes": peer["cpu_minutes"], "ap50": peer_ap50, "ap50_by_its_own_scorer": peer["own_ap50"]}
    print(json.dumps({"fodnet": ours, "yolo26n": theirs}, indent=2))
    return int(min(ap50.values()) < max(peer_ap50, peer["own_ap50"]) or 5 * ours["cpu_minutes"] > peer["cpu_minutes"])


if __name__ == "__main__":
    sys.exit(main())
