"""The sorter's simulator node. Its software PLC is behind a real Modbus server, on loopback."""

import time
from dataclasses import replace

from std_msgs.msg import Int64, UInt16

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.simulated.scenario import SorterScenario
from fod_ros.drivers.plc.modbus import ModbusServer
from fod_ros.nodes import simulator
from fod_ros.nodes.base import LATCHED
from fod_ros.nodes.gangue_sorter import PLC_POLLED, PLC_PORT
from fod_ros.nodes.options import NodeOptions
from fod_ros.wire.channels import OUTPUTS, Wiring

_PATIENCE_SECONDS, _CREEP_SECONDS = 2.0, 0.25


class SimulatorNode(simulator.SimulatorNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: SorterConfig) -> None:
        super().__init__(name, namespace, options, config)
        scenario = self._rig.scenario
        assert isinstance(scenario, SorterScenario)
        scenario.host, self._server = None, ModbusServer(scenario.plc, 0)
        self.outlet(UInt16, PLC_PORT, LATCHED).publish(UInt16(data=self._server.port))
        self._polled, self._waiting_since = 0, 0.0
        self.create_subscription(Int64, PLC_POLLED, self._on_polled, 20)

    def close(self) -> None:
        self._server.close()
        super().close()

    def _wiring(self, whole: Wiring) -> Wiring:
        return replace(whole, feedback=(), commands=(OUTPUTS,))

    def _on_polled(self, message: Int64) -> None:
        self._polled, self._waiting_since = message.data, time.monotonic()

    def _advance(self) -> None:
        """A poll that came after the next step would find the PLC ahead of the driver's clock, so time waits for it.

        Until the driver first answers, time only creeps. A driver that falls silent later is left behind.
        """
        waited = time.monotonic() - self._waiting_since
        if self._polled >= self._rig.now or waited > (_PATIENCE_SECONDS if self._polled else _CREEP_SECONDS):
            self._waiting_since = self._waiting_since if self._polled else time.monotonic()
            super()._advance()
