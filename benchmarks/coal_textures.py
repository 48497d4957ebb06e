"""The sorter on lumps covered with real coal and gangue: fine-tuned on some photos, and scored on others.

python benchmarks/coal_textures.py PHOTOS WORK_FOLDER

PHOTOS has images/ and masks/, each with training/ and validation/. A mask is red on coal, and green on gangue.
It takes about six minutes of one core.
"""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from fod_ros.cells.gangue_sorter.simulated.looks import TEXELS

# The photos give no scale. Their lumps are taken to be about 150 mm across, which is half a texel to a pixel.
SHRINK = 0.5
LEAST_SIDE, MOST_TEXTURES = 40, 48
KEYS = ("gangue_removed", "coal_lost", "gangue_removed_by_count", "coal_lost_by_count", "class_accuracy")


def cut_textures(photos: Path, split: str, out: Path) -> dict[str, int]:
    """From each photo, the largest square that is all of one class, mirrored until it fills a texture."""
    counts = {}
    for name, channel in (("coal", 2), ("gangue", 1)):
        squares = []
        for path in sorted((photos / "images" / split).glob("*.jpg")):
            mask = cv2.imread(str(photos / "masks" / split / f"{path.stem}.png"))[..., channel] > 64
            depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
            (row, column), half = np.unravel_index(depth.argmax(), depth.shape), int(depth.max()) - 3
            if 2 * half >= LEAST_SIDE:
                squares.append(cv2.imread(str(path), 0)[row - half : row + half, column - half : column + half])
        (out / name).mkdir(parents=True)
        chosen = np.unique(np.linspace(0, len(squares) - 1, MOST_TEXTURES).round().astype(int))
        for index in chosen:
            small = cv2.resize(squares[index], None, None, SHRINK, SHRINK, cv2.INTER_AREA)
            cv2.imwrite(str(out / name / f"{index}.png"), np.pad(small, (0, TEXELS - len(small)), "symmetric"))
        counts[name] = len(chosen)
    return counts


def fod(*words: object) -> dict:
    command = [Path(sys.executable).with_name("fod"), *map(str, words), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main(photos: Path, work: Path) -> None:
    for split in ("training", "validation"):
        print(split, cut_textures(photos, split, work / split), flush=True)
    textures = f"--set=sim.feed.textures_folder={work / 'training'}"
    fod("data", "render", "gangue_sorter", "--out", work / "belts", "--count", 400, "--set=sim.feed.rate=110", textures)
    (work / "belts" / "classes.txt").write_text("coal\ngangue\n")
    settings = "--steps", 1000, "--threads", 1, "--set=rate=0.002"
    fod("train", "--data", work / "belts", "--from", "coal", "--out", work / "tuned", *settings)
    for model in ("coal", work / "tuned" / "model.onnx"):
        scene = f"--set=sim.feed.textures_folder={work / 'validation'}", "--set=sim.feed.seconds=20"
        run = "sim", "gangue_sorter", *scene, f"--set=detector.model={model}", "--report", work / "report"
        runs = [fod(*run, "--seed", seed)["metrics"] for seed in (101, 102, 103)]
        print(model, {key: round(float(np.mean([each[key] for each in runs])), 4) for key in KEYS}, flush=True)


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
