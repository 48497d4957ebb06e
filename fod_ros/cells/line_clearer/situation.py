"""All that is known of the robot now. The interlock keeps it up, armed or not, and the controller only reads it."""

from collections.abc import Mapping

from fod_ros.cells.line_clearer.config import BRAKE_ENGAGED, CUTTER_ON, HEARTBEAT, LineConfig
from fod_ros.cells.line_clearer.energy import Energy
from fod_ros.cells.line_clearer.locator import Locator
from fod_ros.cells.line_clearer.permit import Permit
from fod_ros.cells.line_clearer.readings import Approval, Battery, Conductor, Line
from fod_ros.cells.line_clearer.sight import WheelLine
from fod_ros.cells.line_clearer.tool import Point, Tool
from fod_ros.cells.line_clearer.way import Way
from fod_ros.core.machine import Inputs, Joints, Odometry
from fod_ros.core.types import SECOND

_SETTLED = SECOND // 5
_CONDUCTOR_MEMORY = SECOND
_SIGMAS = 3


class Situation:
    """`nest` is that class's number."""

    def __init__(self, config: LineConfig, nest: int) -> None:
        self._config, self._wheels = config, WheelLine(config)
        self.tool, self.locator, self.energy = Tool(config), Locator(config), Energy(config)
        self.way, self.permit = Way(config, self.locator, nest), Permit(config, self.locator)
        self.zones = [each.zone for each in config.span.fittings]
        self.line, self.blade = Line(), self.tool.stowed
        self.inputs: Mapping[str, bool] = {}
        self.heartbeat_at = 0
        self._conductor, self._conductor_at = Conductor(), 0

    def begin(self) -> None:
        """A new patrol."""
        for part in (self.locator, self.energy, self.way):
            part.begin()

    def hear(self, reading: object) -> None:
        if isinstance(reading, Odometry):
            elapsed = min(max(reading.stamp - self.locator.stamp, 0) / SECOND, self._config.battery.timeout)
            self.energy.spend(elapsed, reading.speed, self.inputs.get(CUTTER_ON, False))
            self.locator.hear_odometry(reading)
        elif isinstance(reading, Inputs):
            if self.inputs and reading.values.get(HEARTBEAT) != self.inputs.get(HEARTBEAT):
                self.heartbeat_at = reading.stamp
            self.inputs = reading.values
            self.locator.hear_inputs(reading)
        elif isinstance(reading, Joints):
            self.blade = self.tool.blade(reading.positions)
        elif isinstance(reading, Line):
            self.line = self.permit.line = reading
            self.way.hear(reading)
            if reading.conductor.is_known:
                self._conductor, self._conductor_at = reading.conductor, reading.stamp
        elif isinstance(reading, Battery):
            self.energy.hear(reading)
        elif isinstance(reading, Approval):
            self.permit.hear(reading)

    @property
    def is_stopped(self) -> bool:
        return self.locator.stamp - self.locator.moved_at >= _SETTLED

    @property
    def is_braked(self) -> bool:
        return self.inputs.get(BRAKE_ENGAGED, False)

    @property
    def spare_energy(self) -> float:
        return self.energy.spare(self.locator.place + self.locator.doubt - self._config.span.start)

    def underside(self, x: float) -> float | None:
        """The lowest that the conductor's surface may be at this x, by the wheels and by stereo. None if unseen."""
        if not (self._conductor.is_known and 0 <= self.line.stamp - self._conductor_at <= _CONDUCTOR_MEMORY):
            return None
        axis = min(self._wheels.height(x), self._wheels.corrected(x, self._conductor)[1])
        return axis - _SIGMAS * self._conductor.sigma * abs(x - self._wheels.axle) - self._config.span.diameter / 2

    def conductor_problem(self, low: Point, high: Point) -> str | None:
        """For a blade anywhere in the box with these corners."""
        top = high[2] + self._config.cutter.radius + self._config.cutter.clearance
        for x in (low[0], high[0]):
            if (underside := self.underside(x)) is None:
                return "the conductor is not seen"
            if top > underside:
                return "the blade would come too near the conductor"
        return None

    def keep_out_problem(self, low: Point, high: Point) -> str | None:
        place, pad = self.locator.place, self.locator.doubt + self._config.cutter.radius
        is_inside = any(place + low[0] - pad < end and start < place + high[0] + pad for start, end in self.zones)
        return "the blade could be inside a fitting's keep-out" if is_inside else None
