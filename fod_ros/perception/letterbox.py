"""The one way an image is fitted to a network, for training, calibration and inference."""

import cv2
import numpy as np

from fod_ros.core.types import Array

PAD_VALUE = 114
GRID = 32


def fit(image: Array, long_side: int) -> Array:
    """Scales the image, keeping its shape, so that its long side has this length."""
    height, width = image.shape[:2]
    scale = long_side / max(height, width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    if size == (width, height):
        return image
    # Bilinear sampling aliases below half size, and area averaging is quick only at a factor of two.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def letterbox(image: Array, long_side: int) -> tuple[Array, Array]:
    """The image fitted, then padded right and below to the grid; and the factors that take boxes back."""
    fitted = fit(image, long_side)
    height, width = fitted.shape[:2]
    back = np.array([image.shape[1] / width, image.shape[0] / height] * 2, np.float32)
    if height % GRID or width % GRID:
        padding = (0, -height % GRID, 0, -width % GRID)
        fitted = cv2.copyMakeBorder(fitted, *padding, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3)
    return np.ascontiguousarray(fitted), back
