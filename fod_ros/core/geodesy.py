"""Places on the WGS 84 ellipsoid. A short displacement is a complex number: metres east + metres north * 1j."""

import cmath
import math
from dataclasses import dataclass
from typing import ClassVar

from pyproj import Geod

# Latitude and longitude, in degrees.
Position = tuple[float, float]
_WGS84 = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Fix:
    """A receiver's report. With no fix it has no position. `error` is horizontal RMS, where the receiver states it."""

    source: ClassVar[str] = "fix"
    stamp: int
    position: Position | None = None
    altitude: float | None = None
    error: float | None = None


def position_of(latitude: float, longitude: float) -> Position | None:
    """None for what is not on the globe, and for the zeros of a receiver that has no fix."""
    is_real = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return (float(latitude), float(longitude)) if is_real else None


def displacement(start: Position, end: Position) -> complex:
    azimuth, _, length = _WGS84.inv(start[1], start[0], end[1], end[0])
    return cmath.rect(length, math.radians(90 - azimuth))


def displaced(start: Position, by: complex) -> Position:
    longitude, latitude, _ = _WGS84.fwd(start[1], start[0], bearing(by), abs(by))
    return latitude, longitude


def bearing(direction: complex) -> float:
    """Degrees clockwise from north."""
    return (90 - math.degrees(cmath.phase(direction))) % 360
