"""Where the robot is on its span: the odometer, corrected at each fitting that it rolls over."""

import math

from fod_ros.cells.line_clearer.config import FITTING_SENSED, LineConfig
from fod_ros.core.events import Event
from fod_ros.core.machine import Inputs, Odometry
from fod_ros.core.types import SECOND

# How well the robot is put at its start, and how well a fitting's listed place is known, in m.
START_DOUBT, _SURVEY_DOUBT = 0.05, 0.005
# Less than this, in m and in m/s, is the odometry's noise.
STILL = 0.01
# The robot brakes within this distance of losing its odometry, so a longer step is a counter that was reset.
_LONGEST_STEP = 2.5
# How far it may move off before that loss shows, in m; and how long it takes to stop, in s.
_UNSEEN_CREEP, _STOPPING_SECONDS = 0.4, 2.0
_STEP_TOLERANCE = 0.05
# A pulse this much longer or shorter than its fitting was held up on its way, or is something else.
_PULSE_TOLERANCE = 0.04
_SHORTEST_PULSE = 0.015
_FRESH = 0.1


class Locator:
    """`place` is within `doubt` of the truth. A `lost` robot knows only enough to go home."""

    def __init__(self, config: LineConfig) -> None:
        self._span, self._drive = config.span, config.drive
        self.odometer = self.speed = self._anchor = self._rests_at = 0.0
        self.offset, self.doubt, self.lost = config.span.start, START_DOUBT, False
        self.stamp = self.moved_at = self.fixes = 0
        self.events: list[Event] = []
        self._inputs: Inputs | None = None
        self._rise: tuple[float, float] | None = None

    @property
    def place(self) -> float:
        return self.odometer + self.offset

    def begin(self) -> None:
        """The odometer's zero is the span's start."""
        self.offset, self.doubt = self._span.start, START_DOUBT + self._drive.slip * abs(self.odometer)
        self.lost, self.events = abs(self.odometer) > START_DOUBT, []

    def hear_odometry(self, reading: Odometry) -> None:
        odometer = float(reading.pose[0, 3])
        step, elapsed = odometer - self.odometer, abs(reading.stamp - self.stamp) / SECOND
        if abs(step) > _LONGEST_STEP:
            unseen = min(_UNSEEN_CREEP + _STOPPING_SECONDS * abs(self.speed), _LONGEST_STEP)
            self.offset, self.doubt, self.lost = self.offset - step, self.doubt + unseen, True
            self._anchor = odometer
        elif (
            abs(step) > _STEP_TOLERANCE + max(abs(reading.speed), abs(self.speed)) * elapsed
            or step * self.speed < -STILL
        ):
            # Either the robot moved unseen or the counter was reset, and the doubt must cover both.
            self.doubt += abs(step)
        self.odometer, self.speed, self.stamp = odometer, reading.speed, reading.stamp
        if (moved := abs(odometer - self._anchor)) > STILL:
            self.doubt += self._drive.slip * moved
            self._anchor = odometer
        if max(abs(odometer - self._rests_at), abs(reading.speed)) > STILL or self.moved_at > reading.stamp:
            self.moved_at, self._rests_at = reading.stamp, odometer

    def hear_inputs(self, reading: Inputs) -> None:
        before, self._inputs = self._inputs, reading
        sensed = reading.values.get(FITTING_SENSED, False)
        if before is None or sensed == before.values.get(FITTING_SENSED, False):
            return
        # The edge came between two readings.
        since, between = (
            ((reading.stamp + before.stamp) / 2 - self.stamp) / SECOND,
            (reading.stamp - before.stamp) / SECOND,
        )
        edge = self.odometer + self.speed * since, abs(self.speed * between) / 2
        rise, self._rise = self._rise, None
        if max(abs(since), abs(between)) > _FRESH:
            return
        if sensed:
            self._rise = edge
        elif rise and abs(rise[0] - edge[0]) >= _SHORTEST_PULSE:
            self._passed(reading.stamp, (rise[0] + edge[0]) / 2, abs(rise[0] - edge[0]), (rise[1] + edge[1]) / 2)

    def _passed(self, stamp: int, middle: float, length: float, blur: float) -> None:
        """A pulse's middle is its fitting's, whichever way the robot goes and however wide the sensor's spot is."""
        sensed_at = middle + self.offset + self._drive.sensor_at
        passable = [each for each in self._span.fittings if each.can_be_passed]
        near = [each for each in passable if abs(each.at - sensed_at) <= self.doubt + each.length]
        if not near:
            miss = min((abs(each.at - sensed_at) for each in passable), default=math.inf)
            self.doubt, self.lost = max(self.doubt, min(miss, _LONGEST_STEP)), self.lost or miss > _LONGEST_STEP
            self.events.append(Event("fitting_unexpected", stamp, f"It was at {sensed_at:.2f} m."))
        elif len(near) == 1 and (misfit := abs(length - near[0].length)) <= _PULSE_TOLERANCE:
            correction, doubt = near[0].at - sensed_at, _SURVEY_DOUBT + blur + misfit / 2 + self._drive.slip * length
            self.offset, self.doubt, self.fixes = self.offset + correction, doubt, self.fixes + 1
            data = {"fitting": near[0].kind, "place_m": near[0].at, "correction_m": correction}
            self.events.append(Event("position_fixed", stamp, f"By {correction:+.3f} m, at {near[0].at:g} m.", data))
