"""The images in a photo, a folder of photos or a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.perception.photos import PHOTO_SUFFIXES, find_photos, read_photo

_VIDEO_SUFFIXES = frozenset({".mp4", ".avi", ".mov", ".mkv", ".m4v", ".webm", ".mpg", ".mpeg", ".wmv", ".mts"})


@dataclass(frozen=True)
class Shot:
    """`name` is a photo's path within the source, or a frame's number. `done` is the share read so far."""

    name: str
    image: Array
    done: float


class Footage:
    """Iterating skips what cannot be read, and lists it in `problems`. `rate` is None for photos."""

    def __init__(self, source: Path) -> None:
        if not source.exists():
            raise InputError(f"There is no {source}. Give a photo, a folder of photos or a video.")
        self._source = source
        self.problems: list[str] = []
        self.rate: float | None = None
        if source.is_file() and source.suffix.lower() in _VIDEO_SUFFIXES:
            self._video = cv2.VideoCapture(str(source.absolute()), cv2.CAP_FFMPEG)
            if not self._video.isOpened():
                raise InputError(f"{source} is not a readable video. It may be cut off: convert it to MP4 with ffmpeg.")
            self.rate = self._video.get(cv2.CAP_PROP_FPS) or 30.0
        else:
            self._photos = find_photos(source) if source.is_dir() else [source]
            if not self._photos:
                raise InputError(f"{source} holds no photos. These are read: {' '.join(sorted(PHOTO_SUFFIXES))}.")

    def __iter__(self) -> Iterator[Shot]:
        return self._frames() if self.rate else self._stills()

    def _stills(self) -> Iterator[Shot]:
        folder = self._source if self._source.is_dir() else self._source.parent
        for number, path in enumerate(self._photos, start=1):
            try:
                yield Shot(str(path.relative_to(folder)), read_photo(path), number / len(self._photos))
            except InputError as problem:
                self.problems.append(str(problem))

    def _frames(self) -> Iterator[Shot]:
        expected, number = self._video.get(cv2.CAP_PROP_FRAME_COUNT), 0
        while (image := self._video.read()[1]) is not None:
            yield Shot(str(number), image, (number + 1) / max(expected, number + 1))
            number += 1
        # Containers only estimate their length.
        if number < max(1, 0.95 * expected - 2):
            self.problems.append(
                f"{self._source} ends after {number} of {expected:.0f} frames. It is cut off or damaged."
            )
