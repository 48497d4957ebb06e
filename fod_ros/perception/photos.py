"""Photos on disk: finding them, and reading them as a viewer shows them."""

from pathlib import Path

import cv2
import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"})
MAX_PHOTO_BYTES = 512 * 2**20


def find_photos(folder: Path) -> list[Path]:
    """Every photo below a folder, less hidden ones such as the ._ files that macOS leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PHOTO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_photo(path: Path) -> Array:
    """8-bit BGR, turned upright by its EXIF tag."""
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_PHOTO_BYTES // 2**20} MB. Shrink it.")
        photo = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except cv2.error:
        photo = None
    if photo is None:
        raise InputError(f"{path} is not a readable photo. It may be empty or cut off: save it again as JPEG or PNG.")
    return photo
