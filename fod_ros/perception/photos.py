"""Photos on disk: finding them, and reading them as a viewer shows them."""

from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"})
MAX_PHOTO_BYTES = 512 * 2**20
SIDEWAYS_TURNS = (5, 6, 7, 8)


def find_photos(folder: Path) -> list[Path]:
    return find_files(folder, PHOTO_SUFFIXES)


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Every such file below a folder, less hidden ones such as the ._ files that macOS leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_photo(path: Path, mode: int = cv2.IMREAD_COLOR) -> Array:
    """By default 8-bit BGR, turned upright by its EXIF tag."""
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_PHOTO_BYTES // 2**20} MB. Shrink it.")
        photo = cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except cv2.error:
        photo = None
    if photo is None:
        raise _unreadable(path)
    return photo


def size_and_turn(path: Path) -> tuple[tuple[int, int], int]:
    """The upright width and height, and the EXIF orientation (1 is upright), without decoding the pixels."""
    try:
        with Image.open(path) as photo:
            # PNG's own method decodes the whole image in search of a tag.
            turn = Image.Image.getexif(photo).get(ExifTags.Base.Orientation, 1)
            # Pillow has already turned a TIFF's size.
            sideways = turn in SIDEWAYS_TURNS and photo.format != "TIFF"
            return (photo.height, photo.width) if sideways else photo.size, turn
    except (OSError, ValueError, Image.DecompressionBombError):
        raise _unreadable(path) from None


def photo_size(path: Path) -> tuple[int, int]:
    return size_and_turn(path)[0]


def _unreadable(path: Path) -> InputError:
    return InputError(f"{path} is not a readable photo. It may be empty or cut off: save it again as JPEG or PNG.")


def as_jpeg(bgr: Array, quality: int) -> bytes:
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
