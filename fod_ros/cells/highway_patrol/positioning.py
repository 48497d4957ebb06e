"""Where on the globe the vehicle was at a given time, and how sure that is."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass

from fod_ros.cells.highway_patrol.config import GpsConfig
from fod_ros.cells.highway_patrol.gps_path import FIX_PATIENCE, LONGEST_GAP
from fod_ros.cells.highway_patrol.odometer import Odometer, vetted
from fod_ros.cells.highway_patrol.wheels import Pose
from fod_ros.core.geodesy import Fix, Position, displaced, displacement
from fod_ros.core.types import SECOND

# A circle of this many standard deviations holds 99 % of a normal error on the plane.
_SIGMAS = math.sqrt(-2 * math.log(0.01))
# What is assumed of the sensors: a fix's error changes in a minute; odometry errs in scale, and drifts in rad/m.
_ERROR_SECONDS, _FIX_NOISE = 60.0, 0.1
_SCALE_ERROR, _HEADING_DRIFT = 0.007, 4e-5
# And of the driving between two fixes: its acceleration, and the angle between the vehicle and the chord.
_ACCELERATION, _CHORD_ANGLE = 0.5, 0.03
_LEAST_CHORD = 6.0
_FROZEN_AFTER = 2.0
_KEPT = 2000


@dataclass(frozen=True)
class Whereabouts:
    """Of the base frame. `heading` is a displacement of length 1. Errors are standard deviations, along one axis."""

    position: Position
    heading: complex
    error: float
    heading_error: float
    bridged: bool = False

    def of(self, point: complex, error: float = 0.0) -> tuple[Position, float]:
        """A point in the base frame, and the radius within which it lies, 99 times in 100."""
        sigma = math.hypot(self.error, self.heading_error * abs(point), error)
        return displaced(self.position, point * self.heading), _SIGMAS * sigma


@dataclass(frozen=True)
class _Anchor:
    stamp: int
    position: Position
    error: float
    wheels: Pose | None
    follows_outage: bool

    def drift_to(self, other: "_Anchor") -> float:
        """The error of the displacement between the two."""
        change = -2 * math.expm1(-abs(self.stamp - other.stamp) / SECOND / _ERROR_SECONDS)
        return math.hypot(max(self.error, other.error) * math.sqrt(change), _FIX_NOISE)


class Positioner:
    def __init__(self, config: GpsConfig) -> None:
        self._config, self._antenna = config, complex(*config.antenna[:2])
        self.odometer = Odometer(config)
        self._fixes: list[Fix] = []
        self._anchors: list[_Anchor] = []
        # Anchors some way apart, which outlast a long stop. They say which way the odometry's frame points.
        self._trail: deque[_Anchor] = deque(maxlen=80)

    @property
    def latest(self) -> Fix | None:
        return self._fixes[-1] if self._fixes else None

    def fix_at(self, stamp: int) -> Fix | None:
        """The last report by then. A file's are heard well ahead."""
        after = bisect_right(self._fixes, stamp, key=lambda fix: fix.stamp)
        return self._fixes[after - 1] if after else None

    def hear(self, reading: object) -> None:
        self.odometer.hear(reading)
        if not isinstance(reading, Fix):
            return
        if self.latest and reading.stamp <= self.latest.stamp:
            if reading.stamp > self.latest.stamp - SECOND:
                return
            self._fixes, self._anchors = [], []
        fix, wheels = vetted(reading, self._config), self.odometer.on_wheels(reading.stamp)
        last = self._anchors[-1] if self._anchors else None
        driven = wheels.distance - last.wheels.distance if wheels and last and last.wheels else 0
        if last and last.position == fix.position and driven > _FROZEN_AFTER:
            # Some receivers repeat their last position, as valid, when they lose the sky.
            fix = Fix(fix.stamp)
        follows_outage = not (self.latest and self.latest.position)
        self._fixes.append(fix)
        if fix.position and fix.error:
            self._anchors.append(anchor := _Anchor(fix.stamp, fix.position, fix.error / 2**0.5, wheels, follows_outage))
            behind = self._trail[-1].wheels if self._trail else None
            if wheels and (not behind or wheels.epoch != behind.epoch or wheels.distance - behind.distance > 5):
                self._trail.append(anchor)
        for history in (self._fixes, self._anchors):
            if len(history) > 2 * _KEPT:
                del history[:_KEPT]

    def is_settled(self, stamp: int, now: int) -> bool:
        """Whether waiting longer would place that moment no better."""
        heard = self.latest.stamp if self.latest else 0
        return heard >= stamp or now - heard > FIX_PATIENCE or now < stamp - SECOND

    def at(self, stamp: int) -> Whereabouts | None:
        after = bisect_left(self._anchors, stamp, key=lambda anchor: anchor.stamp)
        return self._by_wheels(stamp, self._anchors[max(after - 1, 0) : after + 1]) or self._between(stamp, after)

    def _by_wheels(self, stamp: int, around: list[_Anchor]) -> Whereabouts | None:
        """From each neighbouring fix along the odometry's path; the nearer has more say."""
        if not (pose := self.odometer.on_wheels(stamp)):
            return None
        guesses = []
        for anchor in around:
            if not anchor.wheels or anchor.wheels.epoch != pose.epoch or not (north := self._turn_at(anchor)):
                continue
            (turn, doubt), driven = north, abs(pose.distance - anchor.wheels.distance)
            is_fresh = abs(stamp - anchor.stamp) <= SECOND
            if is_fresh or 0 < self._config.bridge >= driven:
                position = displaced(anchor.position, turn * (pose.place - anchor.wheels.outward(self._antenna)))
                doubt = math.hypot(doubt, _HEADING_DRIFT * driven)
                error = math.hypot(anchor.error, driven * doubt, driven * _SCALE_ERROR, self._lag_error)
                guesses.append((driven, Whereabouts(position, turn * pose.heading, error, doubt, not is_fresh)))
        if not guesses:
            return None
        guesses.sort(key=lambda guess: guess[0])
        (near, best), (far, other) = guesses[0], guesses[-1]
        position = displaced(best.position, displacement(best.position, other.position) * near / (near + far or 1))
        return Whereabouts(position, best.heading, best.error, best.heading_error, best.bridged)

    def _turn_at(self, anchor: _Anchor) -> tuple[complex, float] | None:
        """From the odometry's frame to east and north, with its error: by the other fix that tells it best."""
        assert anchor.wheels
        options, here = [], anchor.wheels.outward(self._antenna)
        for other in self._trail:
            if other.wheels and other.wheels.epoch == anchor.wheels.epoch:
                chord = other.wheels.outward(self._antenna) - here
                if abs(chord) >= _LEAST_CHORD:
                    drift = _HEADING_DRIFT * (other.wheels.distance - anchor.wheels.distance)
                    options.append((math.hypot(anchor.drift_to(other) / abs(chord), drift), chord, other))
        if not options:
            return None
        doubt, chord, other = min(options, key=lambda option: option[0])
        turn = displacement(anchor.position, other.position) / chord
        return (turn / abs(turn), doubt) if 0.5 < abs(turn) < 2 else None

    def _between(self, stamp: int, after: int) -> Whereabouts | None:
        anchors = self._anchors
        after += after == 0 and bool(anchors) and anchors[0].stamp == stamp
        if not 0 < after < len(anchors):
            return None
        first, second = anchors[after - 1 : after + 1]
        if (gap := second.stamp - first.stamp) > (FIX_PATIENCE if second.follows_outage else LONGEST_GAP):
            return None
        share, step = (stamp - first.stamp) / gap, displacement(first.position, second.position)
        astray = 4 * share * (1 - share) * min(_ACCELERATION * (gap / SECOND) ** 2 / 8, 2 + abs(step) / 5)
        heading, doubt = 1 + 0j, 1.0
        for wider in (0, 1, 2, 4, 8, 16, 32, 64, 128, 256):
            start, end = anchors[max(after - 1 - wider, 0)], anchors[min(after + wider, len(anchors) - 1)]
            if abs(chord := displacement(start.position, end.position)) >= _LEAST_CHORD:
                bend = _CHORD_ANGLE * max(1, (end.stamp - start.stamp) / SECOND)
                heading, doubt = chord / abs(chord), min(1.0, math.hypot(start.drift_to(end) / abs(chord), bend))
                break
        error = math.hypot(max(first.error, second.error), astray, abs(step) * SECOND / gap * self._config.timing_error)
        return Whereabouts(displaced(first.position, share * step - self._antenna * heading), heading, error, doubt)

    @property
    def _lag_error(self) -> float:
        return self.odometer.speed * self._config.timing_error / 2**0.5
