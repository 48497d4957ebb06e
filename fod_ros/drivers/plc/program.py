"""What the PLC does in each scan. It does no I/O and reads no clock, and a real PLC's program should match it."""

from collections import deque
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

from fod_ros.drivers.plc import registers
from fod_ros.drivers.plc.duty import Duty
from fod_ros.drivers.plc.registers import LONG, WORD, Cause, Flag, GateTable, Letter, Status, ahead

NOT_SEEN = NO_TABLE = WORD - 1
# With no count forwards for this long, in s, the belt stands; and a running drive must move it within this long.
_STANDING, _DRIVE_PATIENCE = 0.05, 1.0
_SPEED_SCANS = 16
# A standing belt may shake its encoder by this many counts, which is not motion.
_SHAKE = 4


class Edge(NamedTuple):
    """An output's change. `start` is the count at which the pulse that turned it on should take effect."""

    gate: int
    is_on: bool
    start: int | None = None


@dataclass
class _Gate:
    open_delay: float
    close_delay: float
    min_pulse: float
    duty: Duty
    on_since: float | None = None
    start: int | None = None
    end: int = 0
    tested_until: float = 0.0


class Program:
    """`memory` is the holding registers. A host may change them between scans, and then sets `is_written`."""

    def __init__(self, epoch: int = 0) -> None:
        self.memory, self.is_written, self.is_running = [0] * registers.END, False, False
        self.late = self.over_duty = 0
        self._epoch, self._cause = epoch, Cause.POWERED_UP
        self._fault: Cause | None = Cause.TABLE_CHANGED
        self._heartbeat = self._acknowledged = 0
        self._table: GateTable | None = None
        self._table_words, self._checksum, self._slowest = self.memory[registers.TABLE :], NO_TABLE, 0.0
        self._gates: list[_Gate] = []
        self._queue: list[tuple[int, int, int]] = []
        self._near: list[tuple[int, int, int]] = []
        self._active: set[int] = set()
        self._history: deque[tuple[float, int]] = deque(maxlen=_SPEED_SCANS)
        self._now = self._speed = self._scan_time = self._driven_since = 0.0
        self._heard_at = self._moved_at = -1e9
        self._count = self._farthest = self._inputs = 0
        self._probed: dict[bool, float] = {}
        self._probe_times = {True: NOT_SEEN, False: NOT_SEEN}

    @property
    def status(self) -> Status:
        """As of the last scan."""
        return Status(
            self._count,
            round(self._now * 1e6),
            round(self._speed) if self._now - self._moved_at <= _STANDING else 0,
            self._inputs | Flag.SIMULATED | Flag.RUNNING * self.is_running,
            self._epoch,
            self._cause,
            self._heartbeat,
            self._acknowledged,
            self._checksum,
            len(self._queue) + len(self._near),
            self.late,
            self.over_duty,
            round(self._scan_time * 1e6),
            self._probe_times[True],
            self._probe_times[False],
        )

    def scan(self, now: float, counter: int, inputs: int) -> list[Edge]:
        """`now` is the PLC's own clock, in s; `counter` its 32-bit encoder count; `inputs` are Flags."""
        self._sense(now, counter, inputs)
        if self.is_written:
            self.is_written = False
            self._read_table()
            self._read_control()
            self._read_mailbox()
        if (fault := self._standing_fault()) and (self.is_running or fault != self._fault):
            self._stop(fault)
        self._fault = fault
        if self._queue or self._near:
            self._begin_pulses()
        return [edge for gate in sorted(self._active) if (edge := self._drive(gate))] if self._active else []

    def _sense(self, now: float, counter: int, inputs: int) -> None:
        history, self._now = self._history, now
        self._count += ahead(counter, self._count)
        if history:
            self._scan_time = (now - history[0][0]) / len(history)
            if self._count > self._farthest:
                self._speed, self._moved_at = (self._count - history[0][1]) / (now - history[0][0]), now
        history.append((now, self._count))
        self._farthest = min(max(self._farthest, self._count), self._count + _SHAKE)
        if changed := inputs ^ self._inputs:
            self._inputs, is_on = inputs, bool(inputs & Flag.PROBE)
            if changed & Flag.DRIVE_RUNNING:
                self._driven_since = now
            if changed & Flag.PROBE and is_on in self._probed:
                self._probe_times[is_on] = min(round((now - self._probed.pop(is_on)) * 10_000), NOT_SEEN)

    def _standing_fault(self) -> Cause | None:
        if not self._inputs & Flag.STOP_CIRCUIT_CLOSED.value:
            return Cause.STOP_CIRCUIT
        if not self._table:
            return Cause.TABLE_CHANGED
        if (still_for := self._now - self._moved_at) > _STANDING:
            is_driven = self._inputs & Flag.DRIVE_RUNNING and self._now - self._driven_since > _DRIVE_PATIENCE
            if self._speed > self._table.too_fast_to_stop or (is_driven and still_for > _DRIVE_PATIENCE):
                return Cause.ENCODER
        return Cause.NO_HEARTBEAT if self._now - self._heard_at > self._table.watchdog else None

    def _stop(self, cause: Cause) -> None:
        """A new epoch voids all that the host has sent, or has on its way."""
        self.is_running, self._cause, self._epoch = False, cause, (self._epoch + 1) % WORD
        self._queue, self._near = [], []

    def _read_table(self) -> None:
        if (words := self.memory[registers.TABLE :]) == self._table_words:
            return
        self._stop(Cause.TABLE_CHANGED)
        if self._active:
            # The old gates are turned off first.
            self.is_written = True
            return
        self._table_words, self._table, self._checksum = words, None, NO_TABLE
        if 0 < words[0] <= registers.MOST_GATES:
            table = self._table = GateTable(tuple(words[: 4 + 4 * words[0]]))
            self._gates = [_Gate(row[0], row[1], row[2], Duty(row[3], table.burst)) for row in table.gates]
            self._checksum, self._slowest = registers.checksum(table.words), max(row[0] for row in table.gates)

    def _read_control(self) -> None:
        heartbeat, run, epoch = self.memory[registers.CONTROL : registers.CONTROL + 3]
        if heartbeat != self._heartbeat:
            self._heartbeat, self._heard_at = heartbeat, self._now
            self.is_running |= run == 1 and epoch == self._epoch
        if self.is_running and run != 1:
            self._stop(Cause.TOLD_TO)

    def _read_mailbox(self) -> None:
        number, epoch, letter, count, *body = self.memory[
            registers.MAILBOX : registers.MAILBOX + registers.MAILBOX_WORDS
        ]
        is_new, self._acknowledged = number != self._acknowledged, number
        if not (is_new and self.is_running and epoch == self._epoch and self._table):
            return
        rows = [body[place : place + 4] for place in range(0, 4 * min(count, registers.PULSES_A_WRITE), 4)]
        if letter not in tuple(Letter) or len(rows) != count or any(row[0] >= len(self._gates) for row in rows):
            self._stop(Cause.BAD_MESSAGE)
        elif len(self._queue) + count > registers.MOST_QUEUED:
            self._stop(Cause.QUEUE_FULL)
        else:
            for gate, high, low, length in rows:
                if letter == Letter.TEST:
                    self._test(gate, length / 1000)
                else:
                    self._accept(gate, self._count + ahead(high * WORD + low, self._count % LONG), length)

    def _accept(self, gate: int, start: int, length: int) -> None:
        if start < self._reached_in(self._gates[gate].open_delay - 2 * self._scan_time):
            self.late += 1
        else:
            heappush(self._queue, (start, start + length, gate))

    def _test(self, gate: int, seconds: float) -> None:
        self._gates[gate].tested_until, self._gates[gate].end = self._now + seconds, self._count
        self._probed, self._probe_times = {True: self._now}, {True: NOT_SEEN, False: NOT_SEEN}
        self._active.add(gate)

    def _reached_in(self, delay: float) -> float:
        """The count after this delay. Half a scan is added, so that a pulse is as often early as late."""
        speed = self._speed if self._now - self._moved_at <= _STANDING else 0
        return self._count + speed * (delay + self._scan_time / 2)

    def _begin_pulses(self) -> None:
        horizon = self._reached_in(self._slowest)
        while self._queue and self._queue[0][0] <= horizon:
            self._near.append(heappop(self._queue))
        near, self._near = self._near, []
        for pulse in near:
            (start, end, number), gate = pulse, self._gates[pulse[2]]
            if start > self._reached_in(gate.open_delay):
                self._near.append(pulse)
            elif number in self._active:
                gate.end = max(gate.end, end)
            else:
                gate.start, gate.end = start, end
                self._active.add(number)

    def _drive(self, number: int) -> Edge | None:
        """A gate rests while the belt stands, and finishes its pulse when the belt moves again."""
        gate, now = self._gates[number], self._now
        is_tested, moves = now < gate.tested_until, now - self._moved_at <= _STANDING
        is_due = self.is_running and (
            is_tested or gate.start is not None or gate.end > self._reached_in(gate.close_delay)
        )
        since = now if gate.on_since is None else gate.on_since
        if is_due and not gate.duty.allows(since, max(now - since, gate.min_pulse) + self._scan_time):
            is_due, gate.end, gate.tested_until = False, self._count - LONG, 0.0
            self.over_duty += 1
        is_held = self.is_running and gate.on_since is not None and now - since < gate.min_pulse
        is_on, edge = is_held or (is_due and (moves or is_tested)), None
        if is_on and gate.on_since is None:
            edge, gate.on_since, gate.start = Edge(number, True, gate.start), now, None
        elif not is_on and gate.on_since is not None:
            gate.duty.spend(since, now - since)
            edge, gate.on_since = Edge(number, False), None
            self._probed = {False: now} if gate.tested_until else {}
        if not (is_on or is_due):
            gate.start, gate.tested_until = None, 0.0
            self._active.discard(number)
        return edge
