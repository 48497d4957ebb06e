"""Builds the training set of the `powerline` model: python benchmarks/powerline_data.py PHOTOS OUT

PHOTOS is a YOLO set with the four classes. Its training photos are listed three times, and its `val` is kept.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import yaml

from fod_ros.cells import find_cell
from fod_ros.cells.line_clearer.config import CLASSES
from fod_ros.cells.line_clearer.simulated.meshes import mottle
from fod_ros.datasets.labelled import RENDERED_MARK
from fod_ros.datasets.reading import read_training_split
from fod_ros.datasets.synthesis import paste
from fod_ros.datasets.writing import write_scene
from fod_ros.perception.letterbox import fit
from fod_ros.perception.photos import read_photo

RENDERS, FILMS, BACKGROUNDS = 560, 110, 70
TINTS = ((245, 245, 240), (225, 215, 205), (200, 200, 200), (35, 32, 30), (220, 170, 110))


def film(random, height):
    """A torn, creased and translucent sheet that hangs from its top, as BGRA."""
    side, down = 128, np.linspace(0, 1, 12)
    middle = 0.5 + np.cumsum(random.normal(0, 0.03, 12))
    half = np.interp(down, (0, random.uniform(0.2, 0.7), 1), (0.03, 0.36, random.uniform(0.05, 0.3)))
    edges = [np.column_stack((middle + sign * half * random.uniform(0.6, 1.2, 12), down)) for sign in (-1, 1)]
    outline = (np.vstack((edges[0], edges[1][::-1])) * side).astype(np.int32)
    inside = cv2.GaussianBlur(cv2.fillPoly(np.zeros((side, side), np.float32), [outline], 1), (3, 3), 0)
    creases = cv2.resize(mottle(random, side, (7, 18, 40))[: side // 4], (side, side))
    colour = np.array(TINTS[random.integers(len(TINTS))]) * (0.6 + 0.55 * creases[..., None])
    opacity = 255 * inside * (random.uniform(0.55, 0.9) + 0.4 * (creases - 0.4))
    sheet = np.dstack((colour, opacity)).clip(0, 255).astype(np.uint8)
    return cv2.resize(sheet, (round(height * random.uniform(0.4, 1.1)), height), interpolation=cv2.INTER_AREA)


def beside_the_objects(photo, boxes):
    """The largest strip of the photo that no box touches."""
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0).astype(int), boxes[:, 2:].max(axis=0).astype(int) + 1
    return max((photo[:top], photo[bottom:], photo[:, :left], photo[:, right:]), key=lambda part: min(part.shape[:2]))


def main(photos, out):
    random, samples, cell = np.random.default_rng(0), read_training_split(photos).samples, find_cell("line_clearer")
    for number, (image, truth) in enumerate(cell.renders(cell.configure(), RENDERS)):
        # Other renderers and cameras have other tone curves.
        curve = 255 * np.linspace(0, 1, 256) ** (random.uniform(0.5, 0.9) if number % 3 == 0 else 1)
        toned = cv2.LUT(image, curve.round().astype(np.uint8))
        write_scene(out / "made", f"{RENDERED_MARK}{number:05}.png", toned, truth.boxes, truth.class_ids)
    films = backgrounds = 0
    for sample in (samples[index] for index in random.permutation(len(samples))):
        photo = read_photo(sample.photo)
        strip = beside_the_objects(photo, sample.pixel_boxes(photo))
        if backgrounds < BACKGROUNDS and min(strip.shape[:2]) > max(150, 0.4 * max(strip.shape)):
            write_scene(out / "made", f"background{backgrounds}.jpg", strip, np.empty((0, 4)), np.empty(0, int))
            backgrounds += 1
        elif films < FILMS:
            photo = fit(photo, 384).copy()
            boxes = sample.pixel_boxes(photo)
            box = paste(photo, film(random, int(random.integers(35, 130))), (0, 0, 1, 0.8), boxes, random)
            if box is not None:
                class_ids = np.append(sample.class_ids, CLASSES.index("trash"))
                write_scene(out / "made", f"film{films}.jpg", photo, np.vstack((boxes, box)), class_ids)
                films += 1
    real = yaml.safe_load((photos / "data.yaml").read_text())
    train = [str(photos / real["train"])] * 3 + ["made/images"]
    index = {"train": train, "val": str(photos / real["val"]), "names": list(CLASSES)}
    (out / "data.yaml").write_text(yaml.safe_dump(index))
    print(f"{RENDERS} renders, {films} photos with film and {backgrounds} backgrounds are in {out}.")


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
