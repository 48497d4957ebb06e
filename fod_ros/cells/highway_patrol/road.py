"""The simulated road's line. A place on it is `along` it and `left` of the middle of the patrol's lane."""

import numpy as np

from fod_ros.cells.highway_patrol.config import RoadConfig
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array

LANE = 3.7
LEFT_EDGE, RIGHT_EDGE = 1.5 * LANE + 0.9, -0.5 * LANE - 3.0
# The drive begins at 0, the objects this far on, and the road is built this far beyond both ends.
LEAD_IN, BEHIND, BEYOND = 30.0, 20.0, 140.0


class Road:
    def __init__(self, config: RoadConfig, random: np.random.Generator) -> None:
        self.end = LEAD_IN + config.length
        self.along = along = np.arange(-BEHIND, self.end + BEYOND)

        def waves(shortest: float, longest: float) -> Array:
            lengths, phases = random.uniform(shortest, longest, 2), random.uniform(0, 2 * np.pi, 2)
            return np.asarray(np.sin(2 * np.pi * along[:, None] / lengths + phases) @ (0.65, 0.35))

        self._heading = random.uniform(-np.pi, np.pi) + np.cumsum(waves(500, 1100) / config.least_radius)
        self._slope = config.grade * waves(400, 900)
        line = np.cumsum(np.column_stack((np.cos(self._heading), np.sin(self._heading), self._slope)), axis=0)
        self._line = line - line[int(BEHIND)]

    def heading(self, along: float | Array) -> Array:
        return np.asarray(np.interp(along, self.along, self._heading))

    def points(self, along: float | Array, left: float | Array, up: float | Array = 0.0) -> Array:
        """In the world, with x y z on the last axis."""
        along, left, up = np.broadcast_arrays(along, left, up)
        x, y, z = (np.interp(along, self.along, column) for column in self._line.T)
        heading = self.heading(along)
        return np.stack((x - left * np.sin(heading), y + left * np.cos(heading), z + up), axis=-1)

    def pose(self, along: float, left: float = 0.0) -> Array:
        """Of something that stands there, facing along the road."""
        pitch = -np.arctan(np.interp(along, self.along, self._slope))
        return from_rpy(self.points(along, left).tolist(), (0, float(pitch), float(self.heading(along))))
