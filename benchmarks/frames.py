"""The frames that the benchmarks time."""

from pathlib import Path

import cv2
import numpy as np


def load_frames(folder: Path, size: tuple[int, int] = (640, 480), count: int = 40) -> list[np.ndarray]:
    paths = sorted(folder.glob("*.jpg"))[:count]
    if not paths:
        raise SystemExit(f"{folder} holds no .jpg photos. Give a folder of cotton photos.")
    return [cv2.resize(cv2.imread(str(path)), size) for path in paths]
