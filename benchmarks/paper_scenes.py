"""Synthesises the coal and highway scenes on which docs/papers.md compares those papers' models."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from fod_ros.datasets.synthesis import Composer, cutouts_in_folders
from fod_ros.datasets.writing import write_scene
from fod_ros.datasets.yolo import index_text
from fod_ros.perception.photos import find_photos, read_photo

SCENES = {"train": 400, "val": 150}
MASK_COLOURS = {"coal": (0, 0, 128), "gangue": (0, 128, 0)}


def save(folder: Path, name: str, number: int, piece: np.ndarray) -> None:
    (folder / name).mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / name / f"{number}.png"), piece)


def cut_lumps(source: Path, split: str, folder: Path) -> None:
    """A lump takes the class that covers two thirds of its mask. Lumps more mixed than that are left out."""
    for number, photo in enumerate(find_photos(source / "images")):
        if (number % 4 == 0) != (split == "val"):
            continue
        mask = read_photo(source / "masks" / photo.parent.name / f"{photo.stem}.png")
        for name, colour in MASK_COLOURS.items():
            if (mask == colour).all(axis=2).sum() > 2 / 3 * mask.any(axis=2).sum():
                save(folder, name, number, np.dstack((read_photo(photo), mask.any(axis=2) * np.uint8(255))))


def belt(random: np.random.Generator) -> np.ndarray:
    """Dark rubber, streaked along its run and dusty."""
    layers = (cv2.resize(random.normal(0, 1, cells), (416, 320)) for cells in ((40, 2), (6, 8), (320, 416)))
    grey = random.uniform(35, 80) + sum(spread * layer for spread, layer in zip((5, 8, 4), layers, strict=True))
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def draw_debris(folder: Path, random: np.random.Generator) -> None:
    """Crumpled sheets, planks and tyres, of any colour; and green plates with a number."""
    for number in range(150):
        piece, colour = np.zeros((96, 96, 4), np.uint8), (*random.integers(20, 250, 3).tolist(), 255)
        if number % 3 == 0:
            cv2.ellipse(piece, (48, 48), (38, int(random.integers(12, 24))), 0, 0, 360, (30, 30, 30, 255), 14)
        else:
            corners = random.uniform((0, 20 * (number % 3)), (96, 70), (8, 2)).astype(np.int32)
            cv2.fillConvexPoly(piece, cv2.convexHull(corners), colour)
        piece[..., :3] = (piece[..., :3] * cv2.resize(random.uniform(0.6, 1, (5, 5)), (96, 96))[..., None]).round()
        save(folder, "foreign_body", number, piece)
    for number in range(50):
        plate = np.full((96, 80, 4), (70, 130, 20, 255), np.uint8)
        cv2.rectangle(plate, (3, 3), (76, 92), (240, 240, 240, 255), 3)
        cv2.putText(
            plate, str(random.integers(10, 99)), (14, 60), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (240,) * 3 + (255,), 3
        )
        save(folder, "milepost", number, plate)


def road(photos: list[Path], random: np.random.Generator) -> np.ndarray:
    photo = read_photo(photos[random.integers(len(photos))])
    height, width = np.multiply(photo.shape[:2], random.uniform(0.75, 0.93)).astype(int)
    bottom, left = int(0.93 * photo.shape[0]), random.integers(photo.shape[1] - width)
    view = photo[max(0, bottom - height) : bottom, left : left + width][:, :: random.choice((-1, 1))]
    return cv2.convertScaleAbs(
        cv2.resize(view, (640, 360), interpolation=cv2.INTER_AREA), alpha=random.uniform(0.7, 1.2)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("coal", "highway"))
    parser.add_argument("source", type=Path, help="coal: images/ and masks/ of lumps. highway: photos of empty road.")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    for seed, (split, count) in enumerate(SCENES.items()):
        random, cutouts = np.random.default_rng(seed), options.out / "cutouts" / split
        if options.kind == "coal":
            cut_lumps(options.source, split, cutouts)
            placing = ((0, 0, 1, 1), (0.12, 0.3), (1, 6))
        else:
            draw_debris(cutouts, random)
            placing = ((0.15, 0.66, 0.85, 0.98), (0.025, 0.09), (1, 3))
            photos = find_photos(options.source)
            photos = photos[2:] if split == "train" else photos[:2]
        classes, pieces = cutouts_in_folders(cutouts)
        composer = Composer(pieces, *placing)
        for number in range(count):
            background = belt(random) if options.kind == "coal" else road(photos, random)
            write_scene(options.out, f"{split}/{number}.jpg", *composer.compose(background, random))
    (options.out / "data.yaml").write_text(index_text(classes, {split: f"images/{split}" for split in SCENES}))


if __name__ == "__main__":
    main()
