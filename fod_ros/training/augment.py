"""Random training crops: pasted on, scaled, tilted, flipped, recoloured, tiled and blended."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Sample, spread_over
from fod_ros.datasets.synthesis import cut_out, paste
from fod_ros.perception.letterbox import GRID, PAD_VALUE, fit
from fod_ros.perception.photos import photo_size, read_photo
from fod_ros.training.recipe import Augmentation, Training

_LEAST_VISIBLE = 0.3
_CACHE_BYTES = 2**30


class Cropper:
    """Makes crops of `samples`, at about the scale at which the network will see them."""

    def __init__(self, samples: Sequence[Sample], recipe: Training) -> None:
        self._samples, self._recipe = samples, recipe
        self._labelled = [sample for sample in samples if len(sample.boxes)]
        # A crop larger than the photos would be spent on padding.
        sizes = np.array([photo_size(sample.photo) for sample in spread_over(samples, 200)])
        usual = np.percentile(sizes / sizes.max(axis=1, keepdims=True), 80, axis=0) * recipe.input_size
        remembered = int(_CACHE_BYTES / (3 * recipe.input_size**2 * (sizes.min(axis=1) / sizes.max(axis=1)).mean()))
        self._fitted = lru_cache(remembered)(lambda path: fit(read_photo(path), recipe.input_size))
        self._largest = np.maximum(GRID * np.ceil(usual / GRID), 2 * GRID).astype(int)

    def crop(self, random: np.random.Generator, side: int, mixup: float) -> tuple[Array, Array]:
        """A BGR crop of at most this side, and a row for each object in it: four corners and a class."""
        pixels, objects = self._tiled(random, side)
        if random.random() >= mixup:
            return pixels, objects
        other_pixels, other_objects = self._tiled(random, side)
        share = random.uniform(0.4, 0.6)
        return cv2.addWeighted(pixels, share, other_pixels, 1 - share, 0), np.vstack((objects, other_objects))

    def _tiled(self, random: np.random.Generator, side: int) -> tuple[Array, Array]:
        width, height = size = np.minimum(self._largest, side)
        tiles = [(0, 0, width, height)]
        if random.random() < self._recipe.mosaic:
            x, y = random.integers(size // 4, 3 * size // 4)
            tiles = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
        canvas = np.empty((height, width, 3), np.uint8)
        rows = []
        for left, top, right, bottom in tiles:
            patch, objects = self._patch(random, int(right - left), int(bottom - top))
            canvas[top:bottom, left:right] = _recolour(random, patch, self._recipe)
            rows.append(objects + np.array((left, top, left, top, 0)))
        return canvas, np.vstack(rows).astype(np.float32)

    def _photo(self, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """A fitted photo, its boxes and their classes."""
        sample = self._samples[int(random.integers(len(self._samples)))]
        photo = self._fitted(sample.photo)
        boxes = sample.pixel_boxes(photo)
        if random.random() < self._recipe.paste:
            donor = self._labelled[int(random.integers(len(self._labelled)))]
            source, row, photo = self._fitted(donor.photo), random.integers(len(donor.boxes)), photo.copy()
            piece = cut_out(source, donor.pixel_boxes(source)[row])
            if (box := paste(photo, piece, self._recipe.paste_region, boxes, random)) is not None:
                return photo, np.vstack((boxes, box)), np.append(sample.class_ids, donor.class_ids[row])
        return photo, boxes, sample.class_ids

    def _patch(self, random: np.random.Generator, width: int, height: int) -> tuple[Array, Array]:
        recipe, (photo, boxes, class_ids) = self._recipe, self._photo(random)
        scale = recipe.zoom ** random.uniform(-1, 1) * recipe.stretch ** random.uniform(-1, 1, 2)
        angle = np.radians(recipe.tilt_degrees * random.uniform(-1, 1)) * (random.random() < 0.5)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = (
            turn * scale * np.where(random.random(2) < np.multiply((recipe.flip, recipe.vertical_flip), 0.5), -1, 1)
        )

        # Centres drawn from a wider range, then clipped, show the photo's borders as often as its middle.
        extent, window = np.array(photo.shape[1::-1]), np.array((width, height))
        slack = np.abs(extent - window / scale) / 2
        centre = extent / 2 + (random.uniform(-1.3, 1.3, 2) * slack).clip(-slack, slack)
        shift = window * (0.5 + recipe.shift * random.uniform(-1, 1, 2)) - linear @ centre
        # OpenCV counts from pixel centres, boxes from pixel corners.
        matrix = np.column_stack((linear, shift + linear @ (0.5, 0.5) - 0.5))
        patch = cv2.warpAffine(photo, matrix, (width, height), borderValue=(PAD_VALUE,) * 3)

        middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + shift
        # The inscribed ellipse is turned, since turning the corners would inflate every box.
        halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (linear**2).T)
        low, high = (middles - halves).clip(0, window), (middles + halves).clip(0, window)
        visible = (high - low).prod(axis=1) > _LEAST_VISIBLE * (2 * halves).prod(axis=1)
        return patch, np.column_stack((low, high, class_ids))[visible]


def _recolour(random: np.random.Generator, patch: Array, recipe: Augmentation) -> Array:
    saturation, brightness, gamma, *tint = random.uniform(-recipe.colour, recipe.colour, 6)
    grey, gains = np.full((3, 3), 1 / 3), 1.35**brightness * (1 + 0.08 * np.array(tint)[:, None])
    patch = cv2.transform(patch, gains * (grey + (1 + saturation / 2) * (np.eye(3) - grey)))
    patch = cv2.LUT(patch, (255 * np.linspace(0, 1, 256) ** (1.5**gamma)).round().astype(np.uint8))
    if random.random() < recipe.blur:
        patch = cv2.GaussianBlur(patch, (5, 5), random.uniform(0.4, 1.2))
    if random.random() < recipe.noise:
        noise = random.integers(-10, 11, patch.shape, np.int16)
        patch = cv2.add(patch, noise, dtype=cv2.CV_8U)
    return patch
