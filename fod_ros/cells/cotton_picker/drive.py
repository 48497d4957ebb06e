"""The platform's speed along the row, and where that will put the base."""

import numpy as np

from fod_ros.cells.cotton_picker.config import PlatformConfig
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import SECOND, Array


class Drive:
    def __init__(self, config: PlatformConfig) -> None:
        self._config = config
        self._driven = 0.0
        self._wanted = self._speed = 0.0
        self._now = 0
        self._odometry = Odometry(0, np.eye(4), 0.0)

    @property
    def at_row_end(self) -> bool:
        return self._driven >= self._config.row_length

    def start(self, now: int, odometry: Odometry) -> None:
        """A row that was interrupted carries on; after a finished one, the next begins."""
        self._driven = 0.0 if self.at_row_end else self._driven
        self._wanted = self._speed = 0.0
        self._now, self._odometry = now, odometry

    def update(self, now: int, odometry: Odometry) -> float:
        """The speed to command now."""
        self._driven += float(apply(invert(self._odometry.pose), odometry.pose[:3, 3])[0])
        change = self._config.acceleration * (now - self._now) / SECOND
        wanted = 0.0 if self.at_row_end else self._wanted
        self._speed = min(max(wanted, self._speed - change), self._speed + change)
        self._now, self._odometry = now, odometry
        return self._speed

    def aim_for(self, speed: float) -> None:
        left = max(0.0, self._config.row_length - self._driven)
        # Easing in over the last stretch keeps the stop from surprising a pick that is under way.
        self._wanted = 0.0 if self.at_row_end else min(speed, self._config.max_speed, 0.01 + left / 1.5)

    def in_base(self, points: Array, time: int) -> Array:
        """Where points of the fixed frame will be in the base frame, as the speed ramps to the one aimed for."""
        ahead = (time - self._now) / SECOND
        change = self._wanted - self._speed
        ramp = min(max(ahead, 0.0), abs(change) / self._config.acceleration)
        travel = self._odometry.speed * (time - self._odometry.stamp) / SECOND
        travel += np.sign(change) * self._config.acceleration * ramp * (ahead - ramp / 2)
        return np.asarray(apply(invert(self._odometry.pose), points) - (travel, 0, 0))
