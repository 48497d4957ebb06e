"""A gate's duty limit, which the host plans by and the PLC enforces."""

from dataclasses import dataclass


@dataclass
class Duty:
    """In any T seconds a gate may be on for `burst` + `share` x T of them."""

    share: float
    burst: float
    _debt: float = 0.0
    _at: float = 0.0

    def allows(self, start: float, seconds: float) -> bool:
        return self._owed(start) + seconds * (1 - self.share) <= self.burst

    def spend(self, start: float, seconds: float) -> None:
        self._debt, self._at = self._owed(start) + seconds * (1 - self.share), max(self._at, start + seconds)

    def _owed(self, time: float) -> float:
        return max(0.0, self._debt - self.share * max(0.0, time - self._at))
