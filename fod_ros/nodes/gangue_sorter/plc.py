"""The PLC's driver node: the encoder and the inputs out, heartbeats and pulses in."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Int64, UInt16

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.plant import host_on
from fod_ros.cells.gangue_sorter.wiring import PULSES, wiring
from fod_ros.core.machine import Odometry
from fod_ros.core.trajectory import KNOT, KNOT_SECONDS
from fod_ros.drivers.plc.host import Host, LinkError, Pulses
from fod_ros.drivers.plc.modbus import LOOPBACK, ModbusBus
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.gangue_sorter import PLC_POLLED, PLC_PORT
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import message_class, outgoing
from fod_ros.nodes.options import NodeOptions
from tf2_msgs.msg import TFMessage

# Simulated time waits for this node, so a simulator that is busy rendering may take its time to answer.
_SIMULATED_TIMEOUT = 1.0


class PlcNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: SorterConfig) -> None:
        super().__init__(name, namespace, options, config)
        self._config, self._problem = config, "Waiting for the simulator's PLC."
        self._link: tuple[ModbusBus, Host] | None = None
        self._feedback = {
            channel.name: (channel, self.outlet(message_class(channel.kind), self.topics.named(channel.topic), 20))
            for channel in wiring(config).feedback
        }
        self._tf = self.outlet(TFMessage, "/tf", 20)
        self.inlet(message_class(PULSES.kind), PULSES.topic, self._on_pulses, PULSES.depth)
        self._polled = options.simulated and self.outlet(Int64, PLC_POLLED)
        if options.simulated:
            self.create_subscription(UInt16, PLC_PORT, self._on_port, LATCHED)
        else:
            self._connect(ModbusBus(config.plc.host, config.plc.port, config.plc.unit, config.plc.watchdog))
        is_simulated_time = self.get_parameter("use_sim_time").value
        self._timer = self.create_timer(
            KNOT_SECONDS, self._poll, clock=None if is_simulated_time else self.steady_clock
        )

    def statuses(self) -> list[DiagnosticStatus]:
        status = self._link and self._link[1].status
        level = DiagnosticStatus.ERROR if self._problem else DiagnosticStatus.OK
        values = status._asdict() if status else {}
        return [diagnostic(self.get_fully_qualified_name(), level, self._problem or "Connected", values)]

    def halt(self) -> None:
        self._attempt(lambda host: host.send(Pulses()))

    def close(self) -> None:
        self.halt()
        if self._link:
            self._link[0].close()

    def _on_port(self, message: UInt16) -> None:
        self._connect(ModbusBus(LOOPBACK, message.data, 1, _SIMULATED_TIMEOUT))

    def _connect(self, bus: ModbusBus) -> None:
        if self._link:
            self._link[0].close()
        self._link = bus, host_on(bus, self.now, self._config, simulated_only=self.options.simulated)

    def _on_pulses(self, message: Any) -> None:
        order = PULSES.read(message)
        self._attempt(lambda host: host.send(order))

    def _poll(self) -> None:
        # A simulated clock reads zero until its first message.
        if self.active and self._link and (now := self.now()):
            self._attempt(self._publish)
            if self._polled:
                self._polled.publish(Int64(data=now))
            if self.now() - now > KNOT // 2:
                # After a slow poll, the orders that came meanwhile go ahead of the next.
                self._timer.reset()

    def _publish(self, host: Host) -> None:
        frames, readings = self._config.frames, host.poll()
        for reading in readings:
            channel, outlet = self._feedback[reading.source]
            outlet.publish(channel.write(outgoing, reading, reading.stamp))
            if isinstance(reading, Odometry) and self._tf.get_subscription_count():
                self._tf.publish(outgoing.tf(frames.fixed, frames.base, reading.pose, reading.stamp))
        if readings and self._problem:
            self._problem = ""
            self.get_logger().info(f"The PLC at {self._link and self._link[0].address} answers.")

    def _attempt(self, act: Callable[[Host], None]) -> None:
        try:
            if self._link:
                act(self._link[1])
        except LinkError as problem:
            if str(problem) != self._problem:
                self.get_logger().error(str(problem))
            self._problem = str(problem)
