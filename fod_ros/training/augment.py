"""Random training crops: scaled, tilted, flipped, recoloured, tiled and blended."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from fod_ros.core.types import Array
from fod_ros.datasets.labelled import Sample
from fod_ros.perception.letterbox import PAD_VALUE, fit
from fod_ros.perception.photos import read_photo

_LEAST_VISIBLE = 0.3
_CACHE_BYTES = 2**30


class Cropper:
    """Makes crops of `samples`, at about the scale at which the network will see them."""

    def __init__(self, samples: Sequence[Sample], input_size: int, zoom: float, mosaic: float) -> None:
        self._samples = samples
        remembered = _CACHE_BYTES // (3 * input_size**2)
        self._fitted = lru_cache(remembered)(lambda path: fit(read_photo(path), input_size))
        self._zoom = zoom
        self._mosaic = mosaic

    def crop(self, random: np.random.Generator, side: int, mixup: float) -> tuple[Array, Array]:
        """A square BGR crop, and a row for each object in it: four corners and a class."""
        pixels, objects = self._tiled(random, side)
        if random.random() >= mixup:
            return pixels, objects
        other_pixels, other_objects = self._tiled(random, side)
        share = random.uniform(0.4, 0.6)
        return cv2.addWeighted(pixels, share, other_pixels, 1 - share, 0), np.vstack((objects, other_objects))

    def _tiled(self, random: np.random.Generator, side: int) -> tuple[Array, Array]:
        tiles = [(0, 0, side, side)]
        if random.random() < self._mosaic:
            x, y = random.integers(side // 4, 3 * side // 4, 2)
            tiles = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
        canvas = np.empty((side, side, 3), np.uint8)
        rows = []
        for left, top, right, bottom in tiles:
            patch, objects = self._patch(random, int(right - left), int(bottom - top))
            canvas[top:bottom, left:right] = _recolour(random, patch)
            rows.append(objects + np.array((left, top, left, top, 0)))
        return canvas, np.vstack(rows).astype(np.float32)

    def _patch(self, random: np.random.Generator, width: int, height: int) -> tuple[Array, Array]:
        sample = self._samples[int(random.integers(len(self._samples)))]
        photo = self._fitted(sample.photo)
        scale = self._zoom ** random.uniform(-1, 1) * 1.15 ** random.uniform(-1, 1, 2)
        angle = np.radians(random.uniform(-12, 12)) * (random.random() < 0.5)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = turn * scale * (random.choice((-1, 1)), 1)

        # Centres drawn from a wider range, then clipped, show the photo's borders as often as its middle.
        extent, window = np.array(photo.shape[1::-1]), np.array((width, height))
        slack = np.abs(extent - window / scale) / 2
        centre = extent / 2 + (random.uniform(-1.3, 1.3, 2) * slack).clip(-slack, slack)
        shift = window / 2 - linear @ centre
        # OpenCV counts from pixel centres, boxes from pixel corners.
        matrix = np.column_stack((linear, shift + linear @ (0.5, 0.5) - 0.5))
        patch = cv2.warpAffine(photo, matrix, (width, height), borderValue=(PAD_VALUE,) * 3)

        boxes = sample.pixel_boxes(photo)
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + shift
        # The inscribed ellipse is turned, since turning the corners would inflate every box.
        halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (linear**2).T)
        low, high = (middles - halves).clip(0, window), (middles + halves).clip(0, window)
        visible = (high - low).prod(axis=1) > _LEAST_VISIBLE * (2 * halves).prod(axis=1)
        return patch, np.column_stack((low, high, sample.class_ids))[visible]


def _recolour(random: np.random.Generator, patch: Array) -> Array:
    grey = np.full((3, 3), 1 / 3)
    saturation = random.uniform(0.5, 1.5)
    gains = 1.35 ** random.uniform(-1, 1) * random.uniform(0.92, 1.08, (3, 1))
    patch = cv2.transform(patch, gains * (grey + saturation * (np.eye(3) - grey)))
    patch = cv2.LUT(patch, (255 * np.linspace(0, 1, 256) ** (1.5 ** random.uniform(-1, 1))).round().astype(np.uint8))
    if random.random() < 0.15:
        patch = cv2.GaussianBlur(patch, (5, 5), random.uniform(0.4, 1.2))
    if random.random() < 0.1:
        noise = random.integers(-10, 11, patch.shape, np.int16)
        patch = cv2.add(patch, noise, dtype=cv2.CV_8U)
    return patch
