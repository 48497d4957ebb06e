"""The register map, as docs/deploying.md gives it. All are holding registers; 32-bit values go high word first."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np

from fod_ros.core.types import Array

MAGIC, VERSION = 0x464F, 1
STATUS, CONTROL, MAILBOX, TABLE = 0, 100, 200, 1000
STATUS_WORDS, MAILBOX_WORDS = 20, 120
MOST_GATES, MOST_QUEUED = 256, 4096
PULSES_A_WRITE = 29
WORD, LONG = 2**16, 2**32
END = TABLE + 4 + 4 * MOST_GATES
# A belt this fast, in m/s, cannot stop between two counts.
_TOO_FAST_TO_STOP = 0.3


class Flag(IntFlag):
    SIMULATED = 1
    RUNNING = 2
    STOP_CIRCUIT_CLOSED = 4
    DRIVE_RUNNING = 8
    PROBE = 16


class Cause(IntEnum):
    """Why the PLC last stopped."""

    POWERED_UP = 0
    TOLD_TO = 1
    NO_HEARTBEAT = 2
    STOP_CIRCUIT = 3
    ENCODER = 4
    BAD_MESSAGE = 5
    QUEUE_FULL = 6
    TABLE_CHANGED = 7


class Letter(IntEnum):
    """What the mailbox holds."""

    PULSES = 1
    TEST = 2


def ahead(first: int, second: int, modulus: int = LONG) -> int:
    """How far the first of two wrapping counters is beyond the second, the short way round."""
    return (first - second + modulus // 2) % modulus - modulus // 2


def split(value: int) -> tuple[int, int]:
    return divmod(value % LONG, WORD)


def checksum(words: Sequence[int]) -> int:
    """Weighted by position, so that swapped gates change it."""
    return sum(place * word for place, word in enumerate(words, 1)) % (WORD - 1)


class Status(NamedTuple):
    """`encoder` was read when the PLC's clock showed `microseconds`. `speed` is in counts a second."""

    encoder: int
    microseconds: int
    speed: int
    flags: int
    epoch: int
    cause: int
    heartbeat: int
    acknowledged: int
    table_checksum: int
    queued: int
    late: int
    over_duty: int
    scan_us: int
    probe_on: int
    probe_off: int

    def words(self) -> list[int]:
        longs = (word for value in self[:3] for word in split(value))
        return [MAGIC, VERSION, *longs, *(value % WORD for value in self[3:])]

    @classmethod
    def of(cls, words: Sequence[int]) -> "Status":
        count, microseconds, speed = (words[place] * WORD + words[place + 1] for place in (2, 4, 6))
        return cls(count, microseconds, ahead(speed, 0), *words[8:])


@dataclass(frozen=True)
class GateTable:
    """Four words for the bank, then four for each gate."""

    words: tuple[int, ...]

    @classmethod
    def of(cls, watchdog: float, burst: float, metres_per_count: float, *each_gate: Array) -> "GateTable":
        """`each_gate` is the opening delay, the closing delay and the least pulse, in seconds, and the duty limit."""
        bank = len(each_gate[0]), 1000 * watchdog, 1000 * burst, _TOO_FAST_TO_STOP / metres_per_count
        gates = np.column_stack(each_gate) * (10_000, 10_000, 10_000, 1000)
        return cls(tuple(round(value) for value in (*bank, *gates.ravel().tolist())))

    @property
    def watchdog(self) -> float:
        return self.words[1] / 1000

    @property
    def burst(self) -> float:
        return self.words[2] / 1000

    @property
    def too_fast_to_stop(self) -> int:
        return self.words[3]

    @property
    def gates(self) -> list[list[float]]:
        """A row for each, as `of` takes them."""
        rows: list[list[float]] = (np.reshape(self.words[4:], (-1, 4)) / (10_000, 10_000, 10_000, 1000)).tolist()
        return rows
