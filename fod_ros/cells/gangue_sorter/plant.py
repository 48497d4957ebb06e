"""The PLC as a configuration describes it: a software one to serve, and a short session with any for commissioning."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event as Signal
from threading import Lock, Thread
from types import TracebackType

import numpy as np

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.interlock import stopped
from fod_ros.core.errors import InputError
from fod_ros.core.trajectory import KNOT_SECONDS
from fod_ros.core.types import SECOND, Array
from fod_ros.drivers.plc.bench import BenchPlc
from fod_ros.drivers.plc.host import Bus, Host, LinkError, PlcReport, Pulses
from fod_ros.drivers.plc.modbus import ModbusBus
from fod_ros.drivers.plc.program import NOT_SEEN, Edge
from fod_ros.drivers.plc.registers import LONG, Flag, Status

_PATIENCE = 3.0
_LISTENING = 0.3
_POLLS_KEPT = 100_000


def host_on(bus: Bus, clock: Callable[[], int], config: SorterConfig, simulated_only: bool = False) -> Host:
    round_trip = config.plc.max_round_trip_ms / 1000
    return Host(bus, clock, config.gate_table, config.belt.metres_per_count, round_trip, simulated_only)


def serve(
    config: SorterConfig,
    speed: float,
    duration: float | None,
    trace: Path | None,
    stopping: Signal,
    tell: Callable[[str], None],
) -> dict[str, int]:
    """Runs a software PLC over a belt of this speed, and gives what it did."""
    rate, timing, pulses = speed / config.belt.metres_per_count, config.sim.plc, 0
    inputs = int(Flag.STOP_CIRCUIT_CLOSED | Flag.DRIVE_RUNNING * (rate > 0))
    scan = {"scan": timing.scan_ms / 1000, "jitter": timing.jitter_ms / 1000, "drift": timing.drift_ppm / 1e6}
    with (trace or Path(os.devnull)).open("w", buffering=1) as log:
        log.write("seconds,gate,on,count,meant_for\n")

        def note(seconds: float, edge: Edge) -> None:
            nonlocal pulses
            pulses += edge.is_on
            meant_for = "" if edge.start is None else edge.start % LONG
            log.write(f"{seconds:.4f},{edge.gate},{int(edge.is_on)},{int(rate * seconds) % LONG},{meant_for}\n")

        with closing(BenchPlc(config.plc.port, lambda at: (int(rate * at), inputs), note, **scan)) as bench:
            tell(f"A simulated PLC is listening on 127.0.0.1:{bench.port}.")
            while not stopping.wait(0.05) and bench.seconds < (duration or np.inf):
                bench.catch_up()
    program = bench.plc.program
    return {"port": bench.port, "pulses": pulses, "late": program.late, "over_duty": program.over_duty}


class Session:
    """Polls from a thread of its own. It writes nothing until `start`, and leaves the PLC stopped."""

    def __init__(self, config: SorterConfig) -> None:
        self._config, self._bus = config, ModbusBus(config.plc.host, config.plc.port, config.plc.unit, 1.0)
        self._host = host_on(self._bus, time.time_ns, config)
        self._polls: deque[tuple[int, int]] = deque(maxlen=_POLLS_KEPT)
        self._order: Pulses | None = None
        self._latest: tuple[PlcReport, Status] | None = None
        self._problem: LinkError | None = None
        self._lock, self._closing = Lock(), Signal()
        self._thread = Thread(target=self._run, daemon=True)

    def __enter__(self) -> "Session":
        self._thread.start()
        try:
            self._until(lambda: self._latest is not None, "The PLC answers, but its clock stands. Is it in RUN?")
        except BaseException:
            self.__exit__(None, None, None)
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._closing.set()
        self._thread.join()
        if self._order:
            self._order = Pulses()
            self._exchange()
        self._bus.close()

    @property
    def report(self) -> PlcReport:
        assert self._latest
        return self._latest[0]

    @property
    def status(self) -> Status:
        assert self._latest
        return self._latest[1]

    def counts(self) -> tuple[Array, Array]:
        """The stamp and the unwrapped encoder count of each poll so far."""
        self._until(lambda: time.time_ns() - self._polls[-1][0] < SECOND // 2, "The PLC's clock has stopped.")
        with self._lock:
            stamps, counts = np.array(self._polls).T
        return stamps, counts

    def start(self) -> None:
        heartbeat = self.status.heartbeat
        time.sleep(_LISTENING)
        if self.status.heartbeat != heartbeat or self.report.is_running:
            raise InputError("Another program is driving this PLC. Stop the cell first.")
        if not self.status.flags & Flag.STOP_CIRCUIT_CLOSED:
            raise InputError("The stop circuit is open. Release the stop button.")
        self._order = Pulses()
        self._until(
            lambda: self.report.has_our_table and self.status.heartbeat != heartbeat,
            "The PLC did not take the gate table and echo the heartbeat. Check its program against docs/deploying.md.",
        )
        self._order = Pulses(True, self.report.epoch)
        self._until(lambda: self.report.is_running, "The PLC did not start. Check its program.")

    def fire(self, gate: int, milliseconds: int) -> tuple[float | None, float | None]:
        """Gives the time from each edge of the output to the probe's, in ms, where there was one."""
        before = self.status
        with self._lock:
            self._host.test(gate, milliseconds)
        self._until(lambda: self.status.acknowledged != before.acknowledged, "The PLC did not acknowledge the pulse.")
        gates = self._config.gates
        length = max(milliseconds / 1000, gates.each("min_pulse_ms")[gate])
        ends = time.monotonic() + max(length / gates.each("max_duty")[gate], length + _LISTENING)
        self._until(lambda: time.monotonic() > ends, "", ends - time.monotonic() + _PATIENCE)
        if self.status.over_duty != before.over_duty:
            raise InputError(f"The PLC cut the pulse at gate {gate}'s duty limit. Give a shorter --ms.")
        # The probe is read once a scan, so on average half a scan late.
        on, off = (
            None if tenths == NOT_SEEN else max(0.0, tenths / 10 - self.status.scan_us / 2000)
            for tenths in (self.status.probe_on, self.status.probe_off)
        )
        return on, off

    def _until(self, is_done: Callable[[], bool], otherwise: str, seconds: float = _PATIENCE) -> None:
        deadline = time.monotonic() + seconds
        while True:
            if self._order and self._order.run and self.report.epoch != self._order.epoch:
                raise InputError(stopped(0, self.report.cause).words)
            if not self._problem and is_done():
                return
            if time.monotonic() > deadline:
                raise self._problem or InputError(otherwise)
            time.sleep(KNOT_SECONDS / 2)

    def _run(self) -> None:
        while not self._closing.wait(KNOT_SECONDS):
            self._exchange()

    def _exchange(self) -> None:
        with self._lock:
            try:
                if self._order:
                    self._host.send(self._order)
                for reading in self._host.poll():
                    if isinstance(reading, PlcReport) and self._host.status:
                        self._polls.append((reading.stamp, self._host.count))
                        self._latest = reading, self._host.status
                self._problem = None
            except LinkError as problem:
                self._problem = problem
