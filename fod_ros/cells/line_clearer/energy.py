"""What the battery holds beyond the way home."""

from fod_ros.cells.line_clearer.config import GRAVITY, LineConfig
from fod_ros.cells.line_clearer.readings import Battery

_CLIMBING_EFFICIENCY = 0.6
# A cut takes at most this long beside the wait for its approval, and the blade is on for at most this long, in s.
_CUT_SECONDS, _BLADE_SECONDS = 25.0, 8.0


class Energy:
    """In joules. While the gauge stays the same, the charge is counted down, so that a frozen one strands nobody."""

    def __init__(self, config: LineConfig) -> None:
        self._battery = battery = config.battery
        self._capacity = 3600 * battery.capacity_wh
        self._driving = battery.joules_per_metre + battery.mass * GRAVITY * config.span.steepest / _CLIMBING_EFFICIENCY
        # The way home is costed at the steepest slope and the slowest speed.
        self._per_metre = self._driving + battery.idle_watts / config.drive.passing_speed
        self.reserve = battery.reserve * self._capacity
        self.cut = (
            battery.idle_watts * (config.approval.patience + _CUT_SECONDS) + battery.cutter_watts * _BLADE_SECONDS
        )
        self._gauge = self._used = 0.0

    def begin(self) -> None:
        """A battery that has stood on its charger has used nothing."""
        self._used = 0.0

    def hear(self, reading: Battery) -> None:
        if reading.charge != self._gauge:
            self._gauge, self._used = reading.charge, 0.0

    def spend(self, seconds: float, speed: float, is_cutting: bool) -> None:
        watts = self._battery.idle_watts + self._driving * abs(speed) + self._battery.cutter_watts * is_cutting
        self._used += watts * seconds

    def spare(self, from_home: float) -> float:
        """What would be left above the reserve, on coming home from this far."""
        return self._gauge * self._capacity - self._used - self.reserve - self._per_metre * abs(from_home)
