"""A small labelled set that any detector should learn: red discs and blue squares."""

import cv2
import numpy as np


def write_shapes(folder, counts=(("train", 40), ("val", 10), ("test", 10)), names=("disc", "square")):
    """The photos are named as renders are."""
    random = np.random.default_rng(0)
    for split, count in counts:
        for kind in ("images", "labels"):
            (folder / kind / split).mkdir(parents=True)
        for number in range(count):
            image, lines = random.integers(60, 120, (96, 128, 3), np.uint8), []
            for class_id, column in enumerate(random.permutation([32, 96])):
                x, y, half = random.integers((column - 12, 20, 10), (column + 12, 76, 17)).tolist()
                if class_id:
                    cv2.rectangle(image, (x - half, y - half), (x + half, y + half), (230, 40, 40), -1)
                else:
                    cv2.circle(image, (x, y), half, (40, 40, 230), -1)
                lines.append(f"{class_id} {x / 128} {y / 96} {half / 64} {half / 48}\n")
            cv2.imwrite(str(folder / "images" / split / f"fod_render_{number}.png"), image)
            (folder / "labels" / split / f"fod_render_{number}.txt").write_text("".join(lines))
    index = "".join(f"{split}: images/{split}\n" for split, _ in counts)
    (folder / "data.yaml").write_text(f"{index}names: [{', '.join(names)}]\n", encoding="utf-8")
    return folder


def settings(**changes):
    return [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
