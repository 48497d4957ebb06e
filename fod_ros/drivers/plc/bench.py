"""The software PLC on the wall clock, behind a Modbus server, as `fod plc` runs it."""

import time
from collections.abc import Callable
from typing import Any

from fod_ros.drivers.plc.modbus import ModbusServer
from fod_ros.drivers.plc.program import Edge
from fod_ros.drivers.plc.software import SoftwarePlc


class BenchPlc:
    """Scans that are due run ahead of each request, and on `catch_up`, so a busy computer does not bend their timing.

    `wiring` and `timing` are SoftwarePlc's. `on_edge` is told the time since the start, and an output's change.
    """

    def __init__(
        self,
        port: int,
        wiring: Callable[[float], tuple[int, int]],
        on_edge: Callable[[float, Edge], None],
        **timing: Any,
    ) -> None:
        self.plc, self._on_edge, self._began = SoftwarePlc(wiring, **timing), on_edge, time.monotonic()
        self._server = ModbusServer(self.plc, port, before=self.catch_up)
        self.port = self._server.port

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def catch_up(self) -> None:
        for at, edge in self.plc.run_until(self.seconds):
            self._on_edge(at, edge)

    def close(self) -> None:
        self._server.close()
