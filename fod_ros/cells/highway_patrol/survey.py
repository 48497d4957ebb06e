"""What the localiser tells the controller about each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fod_ros.core.types import Array, Tracks

OBJECT, SURROUNDINGS = "object", "surroundings"


@dataclass(frozen=True)
class Survey(Tracks):
    """The confirmed objects that are still ahead. `xyz` is on the road, under each one's middle.

    `nearest` is x and y in the base frame at the time `nearest_at`, and `photos` has each one's JPEG files. A frame
    that is `captured` may have its own in `images`, with their `calibration` as JSON.
    """

    first_seen: Array = field(default_factory=lambda: np.empty(0, np.int64))
    nearest_at: Array = field(default_factory=lambda: np.empty(0, np.int64))
    nearest: Array = field(default_factory=lambda: np.empty((0, 2)))
    heights: Array = field(default_factory=lambda: np.empty(0))
    scores: Array = field(default_factory=lambda: np.empty(0))
    views: Array = field(default_factory=lambda: np.empty(0, np.int64))
    photos: Sequence[Mapping[str, bytes]] = ()
    captured: bool = False
    images: Mapping[str, bytes] = field(default_factory=dict)
    calibration: str = ""
