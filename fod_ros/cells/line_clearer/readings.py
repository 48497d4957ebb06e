"""What a line clearer is told, beyond what every cell is. Places along the line are odometer readings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fod_ros.core.types import Array, Tracks


class Conductor(NamedTuple):
    """How far it turns to the left and upwards from where the wheels put it, and that turn's error, in rad."""

    left: float = 0.0
    up: float = 0.0
    sigma: float = math.inf

    @property
    def is_known(self) -> bool:
        return self.sigma < math.inf


class Target(NamedTuple):
    """One row of a Line."""

    class_id: int
    xyz: tuple[float, float, float]
    sigma: float
    size: float
    distance: float
    ever_nest: bool
    last_seen: int
    box: tuple[float, ...]


@dataclass(frozen=True)
class Line(Tracks):
    """`xyz` is each object's middle: along the line, then left of and above the conductor's axis.

    `distances` are from that axis to each one's nearest edge. `gaps` are the stretches ahead where the conductor has
    not been seen; the last has no end. `photo` is a JPEG file, while an object is near.
    """

    distances: Array = field(default_factory=lambda: np.empty(0))
    ever_nest: Array = field(default_factory=lambda: np.empty(0, bool))
    boxes: Array = field(default_factory=lambda: np.empty((0, 4)))
    gaps: tuple[tuple[float, float], ...] = ((-math.inf, math.inf),)
    conductor: Conductor = field(default_factory=Conductor)
    photo: bytes = b""

    @cached_property
    def targets(self) -> dict[int, Target]:
        """By track id, as plain numbers."""
        if not len(self):
            return {}
        plain = (each.tolist() for each in (self.sigma, self.size, self.distances, self.ever_nest, self.last_seen))
        rows = self.class_ids.tolist(), map(tuple, self.xyz.tolist()), *plain, map(tuple, self.boxes.tolist())
        return dict(zip(self.ids.tolist(), map(Target._make, zip(*rows, strict=True)), strict=True))


@dataclass(frozen=True)
class Battery:
    """`charge` is a share, from 0 to 1."""

    source: ClassVar[str] = "battery"
    stamp: int
    charge: float


@dataclass(frozen=True)
class Approval:
    """An operator's answer at `stamp`, to the request made at `asked`, with the places that the request gave."""

    source: ClassVar[str] = "approval"
    stamp: int
    code: int
    approved: bool
    operator: str
    asked: int
    track: int
    xyz: tuple[float, float, float]
    odometer: float

    @classmethod
    def answering(cls, request: Mapping[str, Any], now: int, approved: bool, operator: str) -> "Approval":
        """`request` is the data of an approval_requested event."""
        shown = request["asked"], request["track"], tuple(request["xyz"]), request["odometer"]
        return cls(now, request["code"], approved, operator, *shown)
