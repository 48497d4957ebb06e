"""The software PLC: the program, scanned with jitter on a clock that drifts, behind its registers."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from threading import RLock

from fod_ros.drivers.plc import registers
from fod_ros.drivers.plc.host import LinkError
from fod_ros.drivers.plc.program import Edge, Program

_WRITABLE = (
    (registers.CONTROL, 3),
    (registers.MAILBOX, registers.MAILBOX_WORDS),
    (registers.TABLE, registers.END - registers.TABLE),
)
# Its microsecond counter wraps this soon after power-up, in s, so that every run meets that.
_UNTIL_WRAP = 2.5


class SoftwarePlc:
    """`wiring` gives the encoder's count and the input Flags at a time. Times are the caller's, in s from power-up."""

    def __init__(
        self,
        wiring: Callable[[float], tuple[int, int]],
        scan: float = 0.001,
        jitter: float = 0.0002,
        drift: float = 1e-4,
        seed: int | None = None,
    ) -> None:
        self._wiring, self._scan, self._jitter, self._rate = wiring, scan, jitter, 1 + drift
        self._random = Random(seed)
        self.program = Program(epoch=self._random.randrange(registers.WORD))
        self._next, self._lock = 0.0, RLock()

    def run_until(self, time: float) -> Iterator[tuple[float, Edge]]:
        """Does every scan that is due, and gives the outputs' changes."""
        with self._lock:
            while (at := self._next) <= time:
                count, inputs = self._wiring(at)
                own_time = at * self._rate + registers.LONG / 1e6 - _UNTIL_WRAP
                self._next += self._scan + self._jitter * self._random.random()
                for edge in self.program.scan(own_time, count % registers.LONG, inputs):
                    yield at, edge

    def read(self, address: int, count: int) -> list[int]:
        with self._lock:
            if address < registers.STATUS_WORDS:
                self.program.memory[: registers.STATUS_WORDS] = self.program.status.words()
            return self.program.memory[address : address + count]

    def write(self, address: int, words: Sequence[int]) -> None:
        if not any(first <= address and address + len(words) <= first + size for first, size in _WRITABLE):
            raise LinkError(f"Register {address} cannot be written.")
        with self._lock:
            self.program.memory[address : address + len(words)] = words
            self.program.is_written = True
