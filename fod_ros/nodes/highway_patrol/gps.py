"""The GPS node: NMEA from a serial port, as NavSatFix. Without gps.port it is idle."""

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import NavSatFix

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.wiring import write_fix
from fod_ros.core.errors import InputError
from fod_ros.core.types import nanoseconds
from fod_ros.drivers.serial_gps import SerialGps
from fod_ros.nodes.base import CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions


class GpsNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: HighwayConfig) -> None:
        if options.simulated:
            raise InputError("A simulation opens no serial port.")
        super().__init__(name, namespace, options, config)
        gps = config.gps
        delay = nanoseconds(gps.delay) if gps.stamps == "arrival" else None
        self._receiver = SerialGps(gps.port, gps.baud, gps.error, delay) if gps.port else None
        if self._receiver:
            self._fixes = self.outlet(NavSatFix, self.topics.fix, 20)
            self.create_timer(0.01, self._publish, clock=self.steady_clock)

    def statuses(self) -> list[DiagnosticStatus]:
        if not self._receiver:
            return []
        problem, values = self._receiver.problem, {"damaged_sentences": self._receiver.damaged}
        if problem and self.active:
            self.get_logger().warning(problem, throttle_duration_sec=10)
        level = DiagnosticStatus.WARN if problem else DiagnosticStatus.OK
        return [diagnostic(self.get_fully_qualified_name(), level, problem or "Receiving", values)]

    def halt(self) -> None:
        if self._receiver:
            self._receiver.close()

    def _publish(self) -> None:
        for fix in self._receiver.read(self.now()) if self._receiver and self.active else ():
            self._fixes.publish(write_fix(outgoing, fix))
