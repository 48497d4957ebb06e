"""The host's side of the register map, over any bus: polls in, heartbeats and numbered pulses out."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.machine import STOP_CIRCUIT_CLOSED, Inputs, Odometry, Reading
from fod_ros.core.types import SECOND, Array, nanoseconds
from fod_ros.drivers.plc import registers
from fod_ros.drivers.plc.clock import PlcClock
from fod_ros.drivers.plc.registers import WORD, Flag, GateTable, Letter, Status, ahead

_WORDS_A_WRITE = 120
_SAME_BEAT = SECOND // 100


class LinkError(InputError):
    """The PLC cannot be reached, or is not one that may be used."""


class Bus(Protocol):
    """Holding registers. Both methods raise LinkError."""

    def read(self, address: int, count: int) -> list[int]: ...

    def write(self, address: int, words: Sequence[int]) -> None: ...


def _none() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Pulses:
    """One step's order, as msg/Pulses.msg describes it. The default is a stop."""

    name: ClassVar[str] = "pulses"
    run: bool = False
    epoch: int = 0
    gates: Array = field(default_factory=_none)
    starts: Array = field(default_factory=_none)
    ends: Array = field(default_factory=_none)

    def numbers(self) -> Array:
        return np.concatenate(((self.run, self.epoch), self.gates, self.starts, self.ends), dtype=float)


@dataclass(frozen=True)
class PlcReport:
    """As msg/PlcStatus.msg describes it."""

    source: ClassVar[str] = "plc"
    stamp: int
    is_simulated: bool
    is_running: bool
    has_our_table: bool
    is_acknowledging: bool
    epoch: int
    cause: int
    late: int
    over_duty: int


class Host:
    """Nothing is written until a poll has shown what kind of PLC this is. `status` is that poll's."""

    def __init__(
        self,
        bus: Bus,
        clock: Callable[[], int],
        table: GateTable,
        metres_per_count: float,
        max_round_trip: float,
        simulated_only: bool = False,
    ) -> None:
        self.status: Status | None = None
        self.count = 0
        self._bus, self._now, self._table, self._scale = bus, clock, table, metres_per_count
        self._checksum, self._simulated_only = registers.checksum(table.words), simulated_only
        self._clock, self._stamp = PlcClock(nanoseconds(max_round_trip)), 0
        self._heartbeat: int | None = None
        self._unechoed: deque[tuple[int, int]] = deque(maxlen=1000)
        self._epoch, self._written = 0, (0, False, 0)
        self._waiting: deque[tuple[Letter, tuple[int, ...]]] = deque(maxlen=registers.MOST_QUEUED)
        self._posted: tuple[list[int], int] | None = None

    def poll(self) -> list[Reading]:
        """Gives nothing if the PLC has not scanned since the last poll, so a halted program reads as silence."""
        before, self.status, asked = self.status, None, self._now()
        words = self._bus.read(registers.STATUS, registers.STATUS_WORDS)
        answered, status = self._now(), self._identified(words)
        self.status, self.count = status, self.count + ahead(status.encoder, self.count)
        if before and status.microseconds == before.microseconds:
            return []
        stamp = self._clock.stamp(status.microseconds, status.scan_us, asked, answered)
        self._note_echoes(status)
        self._post()
        if stamp is None:
            raise LinkError("Its replies are slower than plc.max_round_trip_ms, so the encoder cannot be timed.")
        # A new estimate of the clock must not take the stamps back, unless the host's own clock has gone back.
        self._stamp = stamp = self._stamp + 1 if stamp <= self._stamp < answered else stamp
        oldest = min([answered, *(each[1] for each in (self._posted, self._unechoed and self._unechoed[0]) if each)])
        flags, pose = Flag(status.flags & sum(Flag)), np.eye(4)
        pose[0, 3] = -self.count * self._scale
        inputs = {STOP_CIRCUIT_CLOSED: Flag.STOP_CIRCUIT_CLOSED in flags, "drive_running": Flag.DRIVE_RUNNING in flags}
        report = PlcReport(
            stamp,
            is_simulated=Flag.SIMULATED in flags,
            is_running=Flag.RUNNING in flags,
            has_our_table=status.table_checksum == self._checksum,
            is_acknowledging=answered - oldest <= nanoseconds(self._table.watchdog),
            epoch=status.epoch,
            cause=status.cause,
            late=status.late,
            over_duty=status.over_duty,
        )
        return [report, Odometry(stamp, pose, -status.speed * self._scale), Inputs(stamp, inputs)]

    def send(self, order: Pulses) -> None:
        """The heartbeat comes from here alone, so it stops when the orders do."""
        if not order.run or order.epoch != self._epoch:
            self._waiting.clear()
        self._epoch = order.epoch
        for gate, start, end in zip(order.gates.tolist(), order.starts.tolist(), order.ends.tolist(), strict=True):
            self._waiting.append((Letter.PULSES, (gate, *registers.split(start), end - start)))
        if not (status := self.status):
            return
        # Orders that have piled up share one heartbeat, or a slow link would fall further and further behind them.
        if (order.run, order.epoch) != self._written[1:] or not 0 <= self._now() - self._written[0] < _SAME_BEAT:
            self._beat(order, status)
        self._post()

    def test(self, gate: int, milliseconds: int) -> None:
        """One pulse by time. It goes with the next order, if that one runs in the same epoch as the last."""
        self._waiting.append((Letter.TEST, (gate, 0, 0, milliseconds)))

    def _beat(self, order: Pulses, status: Status) -> None:
        self._heartbeat = ((status.heartbeat if self._heartbeat is None else self._heartbeat) + 1) % WORD
        self._unechoed.append((self._heartbeat, self._now()))
        self._write(registers.CONTROL, (self._heartbeat, int(order.run), order.epoch))
        if status.table_checksum != self._checksum and not (order.run or status.flags & Flag.RUNNING):
            for first in range(0, len(self._table.words), _WORDS_A_WRITE):
                self._write(registers.TABLE + first, self._table.words[first : first + _WORDS_A_WRITE])
        self._written = self._now(), order.run, order.epoch

    def _identified(self, words: Sequence[int]) -> Status:
        if list(words[:2]) != [registers.MAGIC, registers.VERSION]:
            raise LinkError(
                f"Its first registers are {list(words[:2])}, not [{registers.MAGIC}, {registers.VERSION}], so it does "
                "not run this register map. See docs/deploying.md."
            )
        status = Status.of(words)
        if self._simulated_only and not status.flags & Flag.SIMULATED:
            raise LinkError("It is a real PLC, which a simulation never writes to.")
        return status

    def _note_echoes(self, status: Status) -> None:
        if any(beat == status.heartbeat for beat, _ in self._unechoed):
            while self._unechoed.popleft()[0] != status.heartbeat:
                pass
        if self._posted and self._posted[0][0] == status.acknowledged:
            self._posted = None
        elif self._posted:
            # The PLC takes each number once, so writing it again does no harm.
            self._write(registers.MAILBOX, self._posted[0])

    def _post(self) -> None:
        """The mailbox holds one letter, so the next waits until that is acknowledged."""
        if self._posted or not (self._waiting and self.status):
            return
        letter, rows = self._waiting[0][0], list[tuple[int, ...]]()
        while self._waiting and self._waiting[0][0] == letter and len(rows) < registers.PULSES_A_WRITE:
            rows.append(self._waiting.popleft()[1])
        head = [(self.status.acknowledged + 1) % WORD, self._epoch, int(letter), len(rows)]
        self._posted = [*head, *(word for row in rows for word in row)], self._now()
        self._write(registers.MAILBOX, self._posted[0])

    def _write(self, address: int, words: Sequence[int]) -> None:
        # After a failure, whatever answers next must identify itself again.
        status, self.status = self.status, None
        self._bus.write(address, words)
        self.status = status
