"""Peak memory of fod train on 5,000 photos and on 50,000. Exits with 1 if it grows with their pixels."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fod_ros.datasets.reading import read_dataset
from fod_ros.datasets.yolo import index_text, label_text
from fod_ros.perception.photos import read_photo

MOST_GROWTH = 1.25


def peak_megabytes(data: Path, count: int, steps: int, folder: Path) -> dict[str, float]:
    """The photos are links to a few real ones. The trainer knows them by path, so it shares nothing between them."""
    dataset = read_dataset(data, ("train", "val"))
    for split, total in (("train", count), ("val", 100)):
        samples = dataset.splits[split]
        (folder / split).mkdir()
        for number in range(total):
            sample = samples[number % len(samples)]
            (folder / split / f"{number}{sample.photo.suffix}").symlink_to(sample.photo)
            (folder / split / f"{number}.txt").write_text(label_text(sample.boxes, sample.class_ids))
    (folder / "data.yaml").write_text(index_text(dataset.classes, {"train": "train", "val": "val"}))
    fod, started = Path(sys.executable).with_name("fod"), time.monotonic()
    command = [fod, "train", "--data", folder, "--steps", str(steps), "--out", folder / "run", "--device", "cpu"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise SystemExit("fod train failed.")
    pixels = count * read_photo(dataset.samples[0].photo).nbytes
    return {"peak_mb": usage.ru_maxrss / 1024, "pixels_mb": pixels / 2**20, "seconds": time.monotonic() - started}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=100, help="Enough to fill the trainer's cache of photos.")
    options, results = parser.parse_args(), {}
    for count in (5_000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            results[count] = peak_megabytes(options.data, count, options.steps, Path(folder))
    print(json.dumps(results, indent=2))
    return int(results[50_000]["peak_mb"] > MOST_GROWTH * results[5_000]["peak_mb"])


if __name__ == "__main__":
    sys.exit(main())
