"""Whether Detector gives the boxes that Ultralytics gives, from the same ONNX files. Exits with 1 if not."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from peer import PEER_PYTHON, peer_environment

from fod_ros import Detector
from fod_ros.perception.photos import find_photos, read_photo

TOLERANCE = (0.1, 0.1, 0.1, 0.1, 1e-3, 0)


def compare(detector: Detector, photos: list[Path], expected: list[list[list[float]]]) -> dict[str, int]:
    counts = {"boxes": 0, "differing": 0}
    for photo, rows in zip(photos, expected, strict=True):
        found, theirs = detector.detect(read_photo(photo)), np.reshape(rows, (-1, 6))
        # Ultralytics keeps boxes that lie wholly in the padding, with no area.
        theirs = theirs[(theirs[:, 2:4] > theirs[:, :2]).all(axis=1)]
        ours = np.column_stack((found.boxes, found.scores, found.class_ids))
        same = (np.abs(ours[:, None] - theirs) <= TOLERANCE).all(axis=2)
        counts["boxes"] += len(theirs)
        counts["differing"] += int((~same.any(axis=0)).sum() + (~same.any(axis=1)).sum())
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    options = parser.parse_args()
    photos = find_photos(options.photos.absolute())[:8]
    with tempfile.TemporaryDirectory() as folder:
        command = [options.peer_python.absolute(), Path(__file__).with_name("peer_exports.py"), folder, *photos]
        subprocess.run(command, env=peer_environment(), stdout=sys.stderr, check=True)
        results = {
            f"{name} on {runtime}": compare(Detector(Path(folder, name), runtime=runtime), photos, expected)
            for name, expected in json.loads(Path(folder, "found.json").read_text()).items()
            for runtime in ("openvino", "onnxruntime")
        }
    print(json.dumps(results, indent=2))
    return int(any(each["differing"] or not each["boxes"] for each in results.values()))


if __name__ == "__main__":
    sys.exit(main())
