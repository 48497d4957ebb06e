"""What one stereo pair shows of the line, in the base frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.readings import Conductor
from fod_ros.core.camera import Camera
from fod_ros.core.types import Array, Points


class Sighting(NamedTuple):
    """An object's middle, the error of its x, and half its width and height."""

    class_id: int
    xyz: tuple[float, float, float]
    sigma: float
    halves: tuple[float, float]
    box: tuple[float, ...]


class Trace(NamedTuple):
    """At each of the `stations` along x, 1 if the conductor is seen there, -1 if it is not, and 0 if that is moot."""

    stations: Array
    votes: Array
    conductor: Conductor


@dataclass(frozen=True)
class Sight:
    """It is also a view, so that a simulation that renders nothing can hand one to the localiser."""

    sightings: list[Sighting]
    trace: Trace
    camera: Camera
    image: Array

    def locate(self, boxes: Array) -> Points:
        columns = np.array([(*each.xyz, each.sigma, 2 * each.halves[0]) for each in self.sightings]).reshape(-1, 5)
        return Points(columns[:, :3], columns[:, 3], columns[:, 4])

    def depth_at(self, columns: Array, rows: Array) -> Array:
        return np.zeros(len(columns))


class WheelLine:
    """Where the conductor runs in the base frame: through both wheels, curving as the span file says."""

    def __init__(self, config: LineConfig) -> None:
        self.axle, self._bend = config.drive.wheelbase / 2, config.span.catenary[0]

    def height(self, x: float) -> float:
        return (x * x - self.axle**2) / (2 * self._bend)

    def corrected(self, x: float, by: Conductor) -> tuple[float, float]:
        """Its y and z, with what stereo adds."""
        return by.left * (x - self.axle), self.height(x) + by.up * (x - self.axle)
