"""Whether the drive, the brake and the cutter are doing as they were told."""

import math

from fod_ros.cells.line_clearer.config import DriveConfig
from fod_ros.cells.line_clearer.locator import Locator
from fod_ros.core.types import SECOND, nanoseconds

# Differences are summed over about this long, in s.
_MEMORY = 1.5
_COUNT_OFF, _TRAVEL_OFF, _SPEED_OFF = 0.12, 0.1, 0.45
_DRIVE_LAG = 0.4


class DriveWatch:
    """Compares the odometer with the reported speed, and that speed with what the commands should have led to."""

    def __init__(self, config: DriveConfig, locator: Locator) -> None:
        self._config, self._locator = config, locator
        self.restart()

    def restart(self) -> None:
        self.commanded = self._expected = self._recent = self._miscount = self._shortfall = 0.0
        self._stamp, self._odometer = self._locator.stamp, self._locator.odometer

    def update(self) -> None:
        here = self._locator
        elapsed, driven = max(here.stamp - self._stamp, 0) / SECOND, here.odometer - self._odometer
        self._stamp, self._odometer, kept = here.stamp, here.odometer, math.exp(-elapsed / _MEMORY)
        change = 1.2 * self._config.acceleration * elapsed
        self._expected = min(max(self.commanded, self._expected - change), self._expected + change)
        self._recent = max(self._recent * kept, abs(self._expected))
        self._miscount = self._miscount * kept + here.speed * elapsed - driven
        self._shortfall = self._shortfall * kept + (self._expected - here.speed) * elapsed

    def odometry_problem(self) -> str | None:
        return "Its odometer does not match its speed." if abs(self._miscount) > _COUNT_OFF else None

    def drive_problem(self) -> str | None:
        speed, slowest, fastest = self._locator.speed, *sorted((self._expected, self.commanded))
        if not slowest - _SPEED_OFF <= speed <= fastest + _SPEED_OFF:
            return f"It runs at {speed:.2f} m/s, for {self.commanded:.2f}."
        # A drive may slow down faster than expected, as long as it was told to.
        if abs(self._shortfall) > _TRAVEL_OFF + _DRIVE_LAG * self._recent and abs(speed - self.commanded) > 0.05:
            return f"It is {abs(self._shortfall):.2f} m off its commands."
        return None


class SwitchWatch:
    """An output, and the input that confirms it within `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._patience = nanoseconds(seconds)
        self.commanded = False
        self._differs_since: int | None = None

    def restart(self) -> None:
        self.commanded, self._differs_since = False, None

    def disobeys(self, now: int, is_on: bool) -> bool:
        if is_on == self.commanded:
            self._differs_since = None
        elif self._differs_since is None:
            self._differs_since = now
        return self._differs_since is not None and now - self._differs_since > self._patience
