"""Modbus TCP, by pymodbus: a bus to a PLC, and a server on loopback for the software one."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Thread
from typing import Any

from pymodbus.client import ModbusTcpClient
from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusException
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from fod_ros.core.errors import InputError
from fod_ros.drivers.plc import registers
from fod_ros.drivers.plc.host import Bus, LinkError

LOOPBACK = "127.0.0.1"
_HOLDING_REGISTER_FUNCTIONS = (3, 6, 16)
# Each failure is reported once, by whoever catches the LinkError, and not fifty times a second.
logging.getLogger("pymodbus").setLevel(logging.CRITICAL)


class ModbusBus:
    """Connects when it is needed. After any failure it hangs up, so that a late reply is never taken for a new one."""

    def __init__(self, host: str, port: int, unit: int, timeout: float) -> None:
        self.address, self._unit = f"{host}:{port}", unit
        self._client = ModbusTcpClient(host, port=port, timeout=timeout, retries=0)

    def read(self, address: int, count: int) -> list[int]:
        reply = self._ask(lambda: self._client.read_holding_registers(address, count=count, device_id=self._unit))
        if len(reply.registers) != count:
            raise LinkError(f"The PLC at {self.address} gave {len(reply.registers)} registers of {count}.")
        return list(reply.registers)

    def write(self, address: int, words: Sequence[int]) -> None:
        self._ask(lambda: self._client.write_registers(address, list(words), device_id=self._unit))

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Callable[[], Any]) -> Any:
        try:
            reply = request()
        except (ModbusException, OSError, UnicodeError):
            self.close()
            raise LinkError(
                f"No PLC answers at {self.address}. Check plc.host and plc.port, or start fod plc."
            ) from None
        if reply.isError():
            raise LinkError(
                f"The PLC at {self.address} refused a request, with Modbus exception {reply.exception_code}. "
                "Check plc.unit, and its registers against docs/deploying.md."
            )
        return reply


class ModbusServer:
    """Serves a bus from a thread of its own. Port 0 takes a free one. `before` is called ahead of each request."""

    def __init__(self, bus: Bus, port: int, before: Callable[[], None] = lambda: None) -> None:
        self._bus, self._before = bus, before
        listening: Future[int] = Future()
        self._thread = Thread(target=asyncio.run, args=(self._serve(port, listening),), daemon=True)
        self._thread.start()
        self.port = listening.result()

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    async def _serve(self, port: int, listening: "Future[int]") -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        memory = SimData(0, count=registers.END, values=0, datatype=DataType.REGISTERS)
        server = ModbusTcpServer(SimDevice(0, memory, action=self._handle), address=(LOOPBACK, port))
        try:
            await server.serve_forever(background=True)
        except RuntimeError:
            listening.set_exception(InputError(f"Port {port} is in use, or is not allowed. Choose another."))
            return
        listening.set_result(server.transport.sockets[0].getsockname()[1])  # type: ignore[attr-defined]
        await self._closing.wait()
        await server.shutdown()

    async def _handle(self, function: int, _: int, address: int, count: int, memory: list[int], given: Any) -> Any:
        if function not in _HOLDING_REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        self._before()
        try:
            if given:
                self._bus.write(address, given)
            else:
                memory[address : address + count] = self._bus.read(address, count)
        except LinkError:
            return ExcCodes.ILLEGAL_ADDRESS
        return None
