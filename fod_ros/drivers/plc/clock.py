"""The PLC's clock, in the host's time."""

from collections import deque
from statistics import median_low

from fod_ros.core.types import SECOND
from fod_ros.drivers.plc.registers import ahead

_WINDOW, _TRUSTED_FOR = 2 * SECOND, 5 * SECOND
_JUMP = SECOND // 4


class PlcClock:
    """A reply was made about halfway through its round trip, and the quickest replies say so most exactly."""

    def __init__(self, max_round_trip: int) -> None:
        self._max_round_trip = max_round_trip
        self._samples: deque[tuple[int, int, int]] = deque()
        self._microseconds = self._offset = 0

    def stamp(self, microseconds: int, scan_us: int, asked: int, answered: int) -> int | None:
        """When the scan with that time ran. None while replies are too slow to tell."""
        self._microseconds += ahead(microseconds, self._microseconds)
        own, samples = 1000 * self._microseconds, self._samples
        if 0 <= answered - asked <= self._max_round_trip:
            # On average, a request finds the last scan half a scan old.
            offset = (asked + answered) // 2 - 500 * scan_us - own
            if abs(offset - self._offset) > _JUMP:
                samples.clear()
            samples.append((answered - asked, -answered, offset))
            while answered + samples[0][1] > _WINDOW:
                samples.popleft()
            self._offset = median_low(each[2] for each in sorted(samples)[: max(5, len(samples) // 4)])
        if not samples or abs(answered + samples[-1][1]) > _TRUSTED_FOR:
            return None
        return min(own + self._offset, answered)
