"""The platform's speed along the row, and where that will put the base."""

import numpy as np

from fod_ros.cells.cotton_picker.config import PlatformConfig
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import SECOND, Array

_AT_THE_END = 0.01


class Drive:
    def __init__(self, config: PlatformConfig) -> None:
        self._config = config
        self._left: float | None = None
        self._wanted = self._speed = 0.0
        self._now = 0
        self._odometry = Odometry(0, np.eye(4), 0.0)

    @property
    def stopped_at_row_end(self) -> bool:
        return not self._speed and not self._room

    def finish_row(self) -> None:
        self._left = None

    def start(self, now: int, odometry: Odometry, same_frame: bool) -> None:
        """An interrupted row carries on, less what was driven by hand meanwhile. Otherwise a new one begins."""
        if self._left is None:
            self._left = self._config.row_length
        elif same_frame:
            self._left = min(self._left - odometry.advance_from(self._odometry), self._config.row_length)
        self._wanted = self._speed = 0.0
        self._now, self._odometry = now, odometry

    def update(self, now: int, odometry: Odometry) -> float:
        """The speed to command now."""
        self._left = (self._left or 0.0) - odometry.advance_from(self._odometry)
        change = self._config.acceleration * (now - self._now) / SECOND
        self._wanted = min(self._wanted, (1.5 * self._config.acceleration * self._room) ** 0.5)
        self._speed = min(max(self._wanted, self._speed - change), self._speed + change)
        self._now, self._odometry = now, odometry
        return self._speed

    def aim_for(self, speed: float) -> None:
        # Easing in over the last stretch keeps the stop from surprising a pick that is under way.
        self._wanted = min(speed, self._config.max_speed, 0.04 + self._room / 1.5) if self._room else 0.0

    @property
    def _room(self) -> float:
        return self._left if self._left and self._left > _AT_THE_END else 0.0

    def in_base(self, points: Array, time: int) -> Array:
        """Where points of the fixed frame will be in the base frame, as the speed ramps to the one aimed for."""
        ahead = (time - self._now) / SECOND
        change = self._wanted - self._speed
        ramp = min(max(ahead, 0.0), abs(change) / self._config.acceleration)
        travel = self._odometry.speed * (time - self._odometry.stamp) / SECOND
        travel += np.sign(change) * self._config.acceleration * ramp * (ahead - ramp / 2)
        return np.asarray(
            apply(invert(self._odometry.pose), points) - (min(travel, self._room + _AT_THE_END / 2), 0, 0)
        )
