"""Boxes drawn on an image, for people."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2

from fod_ros.core.errors import InputError
from fod_ros.core.files import write_atomically
from fod_ros.core.types import Array, Detections
from fod_ros.perception.footage import Shot
from fod_ros.perception.letterbox import fit

_COLOURS = ((40, 40, 255), (255, 170, 0), (0, 220, 255), (255, 0, 200), (80, 220, 0), (0, 130, 255))


def draw_boxes(bgr: Array, found: Detections, classes: Sequence[str]) -> Array:
    picture = bgr.copy()
    weight = max(1, round(max(picture.shape) / 800))
    for (x1, y1, x2, y2), score, class_id in zip(
        found.boxes.round().astype(int).tolist(), found.scores, found.class_ids, strict=True
    ):
        colour = _COLOURS[class_id % len(_COLOURS)]
        label = f"{classes[class_id]} {score:.2f}" if len(classes) > 1 else f"{score:.2f}"
        cv2.rectangle(picture, (x1, y1), (x2, y2), colour, weight)
        cv2.putText(
            picture, label, (x1, max(y1 - 3, 10)), cv2.FONT_HERSHEY_SIMPLEX, 0.4 * weight, colour, weight, cv2.LINE_AA
        )
    return picture


def draw_outlines(bgr: Array, boxes_by_colour: Mapping[tuple[int, int, int], Array], long_side: int = 640) -> Array:
    """A picture of a size for a page, with unlabelled boxes."""
    picture = fit(bgr, long_side).copy()
    for colour, boxes in boxes_by_colour.items():
        for x1, y1, x2, y2 in (boxes * long_side / max(bgr.shape[:2])).round().astype(int).tolist():
            cv2.rectangle(picture, (x1, y1), (x2, y2), colour, 2)
    return picture


class Film:
    """A video file. It takes the first picture's size."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() != ".mp4":
            raise InputError(f"The video is an MP4, so name it {path.with_suffix('.mp4')}.")
        self._path, self._rate, self._size = path.absolute(), rate, (0, 0)
        self._video = cv2.VideoWriter()

    def add(self, picture: Array) -> None:
        if not self._video.isOpened():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._size = (max(2, picture.shape[1]), max(2, picture.shape[0]))
            if not self._video.open(str(self._path), cv2.VideoWriter.fourcc(*"mp4v"), self._rate, self._size):
                raise OSError(0, "the video cannot be written", str(self._path))
        self._video.write(cv2.resize(picture, self._size))

    def close(self) -> None:
        self._video.release()


class Album:
    """Writes drawn images into a folder: a JPEG for each photo or, given a frame rate, one video."""

    def __init__(self, folder: Path, classes: Sequence[str], rate: float | None) -> None:
        self._folder, self._classes = folder, classes
        self._film = Film(folder / "detections.mp4", rate) if rate else None

    def add(self, shot: Shot, found: Detections) -> None:
        picture = draw_boxes(shot.image, found, self._classes)
        if self._film:
            self._film.add(picture)
        else:
            # The old suffix stays, so that a.png and a.jpg do not collide.
            name = shot.name if shot.name.endswith(".jpg") else f"{shot.name}.jpg"
            write_atomically(self._folder / name, cv2.imencode(".jpg", picture)[1].tobytes())

    def close(self) -> None:
        if self._film:
            self._film.close()
