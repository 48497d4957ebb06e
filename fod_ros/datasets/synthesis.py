"""New scenes: cut-out objects, recoloured, mirrored and turned, pasted inside a region of a background."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import RENDERED_MARK, Dataset
from fod_ros.perception.letterbox import fit
from fod_ros.perception.photos import find_photos, read_photo
from fod_ros.perception.suppression import iou

Region = tuple[float, float, float, float]
_TRIES = 20
_PIECES_REMEMBERED = 256


@dataclass(frozen=True)
class Cutout:
    """An image with a transparent background or, given its `box` in shares, an object in a photo."""

    photo: Path
    class_id: int
    box: Region | None = None


def cutouts_in_folders(folder: Path) -> tuple[tuple[str, ...], list[Cutout]]:
    """Each subfolder is a class."""
    files = {path: path.relative_to(folder).parts for path in find_photos(folder)}
    if not files or min(map(len, files.values())) < 2:
        raise InputError(f"{folder} must hold a folder for each class, with PNGs whose backgrounds are transparent.")
    classes = tuple(sorted({parts[0] for parts in files.values()}))
    return classes, [Cutout(path, classes.index(parts[0])) for path, parts in files.items()]


def cutouts_in_boxes(dataset: Dataset) -> list[Cutout]:
    return [
        Cutout(sample.photo, class_id, tuple(box))
        for sample in dataset.samples
        for box, class_id in zip(sample.boxes.tolist(), sample.class_ids.tolist(), strict=True)
    ]


class Composer:
    """`sizes` bounds an object's long side, as shares of the background's; `counts` bounds the objects in a scene."""

    def __init__(
        self, cutouts: Sequence[Cutout], region: Region, sizes: tuple[float, float], counts: tuple[int, int]
    ) -> None:
        if not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
            raise InputError(f"The region is left, top, right and bottom, as shares from 0 to 1, not {region}.")
        if not (0 < sizes[0] <= sizes[1] <= 1 and 0 <= counts[0] <= counts[1]):
            raise InputError("Give each range as its least and then its most. Sizes are shares, above 0 and up to 1.")
        self._cutouts, self._region, self._sizes, self._counts = cutouts, region, sizes, counts
        self._piece = lru_cache(_PIECES_REMEMBERED)(_load)
        # Pasted renders are still renders.
        self.mark = RENDERED_MARK if all(each.photo.name.startswith(RENDERED_MARK) for each in cutouts) else ""

    def compose(self, background: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """The scene, its pixel boxes and their classes."""
        scene, boxes, class_ids = background.copy(), np.empty((0, 4)), []
        for _ in range(random.integers(self._counts[0], self._counts[1] + 1)):
            cutout = self._cutouts[int(random.integers(len(self._cutouts)))]
            side = max(scene.shape) * np.exp(random.uniform(*np.log(self._sizes)))
            if (box := paste(scene, fit(self._piece(cutout), round(side)), self._region, boxes, random)) is not None:
                boxes = np.vstack((boxes, box))
                class_ids.append(cutout.class_id)
        return scene, boxes, np.array(class_ids, np.int64)


def _load(cutout: Cutout) -> Array:
    if cutout.box:
        photo = read_photo(cutout.photo)
        return cut_out(photo, np.multiply(cutout.box, photo.shape[1::-1] * 2))
    piece = read_photo(cutout.photo, cv2.IMREAD_UNCHANGED)
    if piece.shape[2:] != (4,) or piece.dtype != np.uint8 or not piece[..., 3].any():
        raise InputError(f"{cutout.photo} must be an 8-bit PNG of an object on a transparent background.")
    return _trimmed(piece)


def _trimmed(piece: Array) -> Array:
    x, y, width, height = cv2.boundingRect((piece[..., 3] > 32).astype(np.uint8))
    return piece[y : y + height, x : x + width]


def cut_out(photo: Array, box: Array) -> Array:
    """The box as BGRA, with its corners faded away, since a hard rectangle would be learnt in place of the object."""
    left, top = np.minimum(box[:2].astype(int), np.array(photo.shape[1::-1]) - 1)
    piece = photo[top : max(top + 1, round(box[3])), left : max(left + 1, round(box[2]))]
    y, x = (np.abs((2 * np.arange(size) + 1) / size - 1) for size in piece.shape[:2])
    opacity = ((1.1 - (x**3 + y[:, None] ** 3) ** (1 / 3)) * 5).clip(0, 1)
    return np.dstack((piece, (255 * opacity).astype(np.uint8)))


def paste(scene: Array, piece: Array, region: Region, taken: Array, random: np.random.Generator) -> Array | None:
    """Draws a varied BGRA piece wholly inside the region and clear of `taken`. Gives its box, or None for no room."""
    piece = _varied(piece, random)
    size, extent = np.array(piece.shape[1::-1]), np.array(scene.shape[1::-1])
    low, high = np.ceil(region[:2] * extent), np.floor(region[2:] * extent) - size
    for _ in range(_TRIES if piece.size and (low <= high).all() else 0):
        corner = random.integers(low, high + 1)
        box = np.concatenate((corner, corner + size))
        if not iou(box[None], taken).any():
            under, opacity = scene[box[1] : box[3], box[0] : box[2]], piece[..., 3:] / 255
            under[:] = (piece[..., :3] * opacity + under * (1 - opacity)).round()
            return box.astype(float)
    return None


def _varied(piece: Array, random: np.random.Generator) -> Array:
    hsv = cv2.cvtColor(piece[..., :3], cv2.COLOR_BGR2HSV) * (1, *random.uniform(0.75, 1.25, 2))
    hsv[..., 0] = (hsv[..., 0] + random.uniform(-4, 4)) % 180
    piece = np.dstack((cv2.cvtColor(hsv.clip(0, 255).astype(np.uint8), cv2.COLOR_HSV2BGR), piece[..., 3]))
    piece = cv2.flip(piece, 1) if random.random() < 0.5 else piece
    (height, width), side = piece.shape[:2], int(np.hypot(*piece.shape[:2])) + 2
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-20, 20), 1)
    turn[:, 2] += ((side - width) / 2, (side - height) / 2)
    # Colour is carried past the edge, or the outline would be darkened.
    colour = cv2.warpAffine(piece[..., :3], turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return _trimmed(np.dstack((colour, cv2.warpAffine(piece[..., 3], turn, (side, side)))))
