"""What flows down the pipeline. SI units, time in integer nanoseconds, one array row per object."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SECOND = 1_000_000_000


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


@dataclass(frozen=True)
class Frame:
    """BGR; with depth aligned to it, in uint16 millimetres or float metres, or with a stereo pair's right image."""

    source: ClassVar[str] = "camera"
    stamp: int
    colour: Array
    depth: Array | None = None
    right: Array | None = None


@dataclass(frozen=True)
class Detections:
    """Boxes in one image, as x1 y1 x2 y2 in pixels, best first."""

    boxes: Array
    scores: Array
    class_ids: Array
    stamp: int = 0
    frame_id: str = ""

    def __post_init__(self) -> None:
        if self.boxes.shape != (len(self.scores), 4) or len(self.class_ids) != len(self.scores):
            raise ValueError(f"{self.boxes.shape} boxes, {len(self.scores)} scores and {len(self.class_ids)} classes")

    def __len__(self) -> int:
        return len(self.scores)

    def only(self, rows: Array | slice) -> "Detections":
        return replace(self, boxes=self.boxes[rows], scores=self.scores[rows], class_ids=self.class_ids[rows])


@dataclass(frozen=True)
class Points:
    """The near surface of each box's object, in the camera's optical frame. Unknown rows are NaN.

    `sigma` is the root of the expected squared 3D error, and `size` the object's width.
    """

    xyz: Array
    sigma: Array
    size: Array

    def __len__(self) -> int:
        return len(self.sigma)


@dataclass(frozen=True)
class Tracks:
    """Confirmed objects, in the frame in which they stand still, after the image captured at `stamp`.

    `xyz` is each one's near surface: the point that faces back along the camera's axis. A cell may add columns.
    """

    source: ClassVar[str] = "tracks"
    stamp: int = 0
    frame_id: str = ""
    ids: Array = field(default_factory=lambda: np.empty(0, np.int64))
    class_ids: Array = field(default_factory=lambda: np.empty(0, np.int64))
    xyz: Array = field(default_factory=lambda: np.empty((0, 3)))
    sigma: Array = field(default_factory=lambda: np.empty(0))
    size: Array = field(default_factory=lambda: np.empty(0))
    last_seen: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Truth:
    """What a simulator knows as a frame is captured: the boxes that show, every object, and the exact picture."""

    classes: tuple[str, ...]
    boxes: Detections
    objects: Tracks
    image: Array
