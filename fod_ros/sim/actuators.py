"""Simulated actuators. They treat commands as ros2_control's controllers do, and share no code with our planner."""

from collections.abc import Mapping

import numpy as np
from scipy.interpolate import PPoly

from fod_ros.core.trajectory import Waypoints
from fod_ros.core.types import SECOND, Array, nanoseconds
from fod_ros.sim.config import SimMachineConfig


class ServoArm:
    """Draws quintics between waypoints, finishes a trajectory whatever became of its sender, ignores an empty one."""

    def __init__(self, config: SimMachineConfig, start: Array, max_velocity: float) -> None:
        self.reference = start.copy()
        self.positions = start.copy()
        self._lag = config.servo_lag_ms / 1000
        self._max_velocity = max_velocity
        self._curve: PPoly | None = None
        self._start = 0

    def command(self, now: int, points: Waypoints) -> None:
        if len(points.times) < 2:
            return
        # A trajectory with no stamp starts now.
        self._start = int(points.times[0]) + (0 if points.is_stamped else now)
        times = (points.times - points.times[0]) / SECOND
        span = np.diff(times)[:, None]
        p, v, a = points.positions, points.velocities, points.accelerations
        gap = p[1:] - p[:-1] - v[:-1] * span - a[:-1] * span**2 / 2
        speed_gap, bend_gap = (v[1:] - v[:-1] - a[:-1] * span) * span, (a[1:] - a[:-1]) * span**2
        fifth = (6 * gap - 3 * speed_gap + bend_gap / 2) / span**5
        fourth = (-15 * gap + 7 * speed_gap - bend_gap) / span**4
        third = (10 * gap - 4 * speed_gap + bend_gap / 2) / span**3
        self._curve = PPoly(np.stack((fifth, fourth, third, a[:-1] / 2, v[:-1], p[:-1])), times)

    def advance(self, now: int, seconds: float, stuck: bool = False) -> None:
        """In a world with physics, `positions` is then what the motors aim for, and is replaced by what they reach."""
        if self._curve is not None:
            self.reference = self._curve(min(max((now - self._start) / SECOND, 0), self._curve.x[-1]))
        wanted = (self.reference - self.positions) * seconds / (seconds + self._lag)
        most = 0 if stuck else self._max_velocity * seconds
        self.positions = self.positions + wanted.clip(-most, most)


class Platform:
    """Drives straight along x, and stops when its commands do."""

    def __init__(self, config: SimMachineConfig) -> None:
        self.x = self.speed = self.wanted = 0.0
        self._config = config
        self._lapses = 0

    def command(self, now: int, speed: float) -> None:
        self.wanted, self._lapses = speed, now + nanoseconds(self._config.command_timeout)

    def advance(self, now: int, seconds: float, stuck: bool = False) -> None:
        if now > self._lapses:
            self.wanted = 0.0
        change = self._config.platform_acceleration * seconds
        self.speed = 0.0 if stuck else min(max(self.wanted, self.speed - change), self.speed + change)
        self.x += self.speed * seconds

    @property
    def pose(self) -> Array:
        pose = np.eye(4)
        pose[0, 3] = self.x
        return pose


class Outputs:
    """Digital outputs that turn off when their commands stop."""

    def __init__(self, config: SimMachineConfig) -> None:
        self._timeout = nanoseconds(config.command_timeout)
        self._values: Mapping[str, bool] = {}
        self._lapses = 0

    def command(self, now: int, values: Mapping[str, bool]) -> None:
        self._values, self._lapses = values, now + self._timeout

    def is_on(self, name: str, now: int) -> bool:
        return now <= self._lapses and self._values.get(name, False)
