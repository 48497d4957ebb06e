"""Capture by distance: how far the vehicle has come, by the best means it has, and which frames are due."""

import math
from dataclasses import dataclass
from enum import Enum

from fod_ros.cells.highway_patrol.config import GpsConfig, HighwayConfig
from fod_ros.cells.highway_patrol.gps_path import GpsPath
from fod_ros.cells.highway_patrol.wheels import Pose, Wheels
from fod_ros.core.geodesy import Fix
from fod_ros.core.machine import Odometry
from fod_ros.core.types import SECOND

HEARTBEAT = SECOND
_LONGEST_LOOK = 2.0
_GUESSED_SPEED = 15.0
_SLOW = 3.0
# Odometry that counts less than this share of so many metres by GPS has failed.
_CHECKED_EVERY, _LEAST_COUNTED = 40.0, 0.2


class Basis(Enum):
    ODOMETRY = "odometry"
    GPS = "gps"
    GUESS = "guess"


def vetted(fix: Fix, config: GpsConfig) -> Fix:
    """With its error filled in, and with no position if that is too large."""
    error = fix.error or config.error
    return Fix(fix.stamp, fix.position if error <= config.max_error else None, fix.altitude, error)


class Odometer:
    """`pose` is in a frame of its own, which never jumps. Without odometry it goes straight ahead."""

    def __init__(self, config: GpsConfig) -> None:
        self._config, self.wheels, self._path = config, Wheels(), GpsPath()
        self.pose, self.basis, self.speed = Pose(), Basis.GUESS, 0.0
        self.ignores_wheels = False
        self._checked = (0.0, 0.0)
        self._stamp: int | None = None
        self._by_wheels: Pose | None = None
        self._by_gps: float | None = None

    def hear(self, reading: object) -> None:
        if isinstance(reading, Odometry):
            self.wheels.hear(reading)
        elif isinstance(reading, Fix):
            fix = vetted(reading, self._config)
            self._path.hear(fix.stamp, fix.position, fix.error or 0)
            by_gps, by_wheels = self._path.distance - self._checked[0], self.wheels.distance - self._checked[1]
            # Fixes count an outage's metres only once it ends, so the wheels' are kept until then.
            if max(by_gps, by_wheels * self.ignores_wheels) >= _CHECKED_EVERY:
                self.ignores_wheels = by_wheels < _LEAST_COUNTED * by_gps and self.wheels.at(fix.stamp) is not None
                self._checked = self._path.distance, self.wheels.distance

    def on_wheels(self, stamp: int) -> Pose | None:
        return None if self.ignores_wheels else self.wheels.at(stamp)

    def advance(self, stamp: int) -> float:
        """Moves `pose` on to that time, and gives the distance covered."""
        seconds = (stamp - (stamp if self._stamp is None else self._stamp)) / SECOND
        if -1 < seconds <= 0 and self._stamp is not None:
            return 0.0
        was, now, by_gps, turn = self._by_wheels, self.on_wheels(stamp), self._path.distance_at(stamp), 1 + 0j
        gps_step = 0.0 if by_gps is None or self._by_gps is None else max(0.0, by_gps - self._by_gps)
        self.basis = Basis.ODOMETRY if now else Basis.GUESS if by_gps is None else Basis.GPS
        if was and now and was.epoch == now.epoch:
            shift, turn, step = was.inward(now.place), now.heading / was.heading, max(0.0, now.distance - was.distance)
        elif self.basis is Basis.GUESS:
            shift = step = (self.speed if self.speed > _SLOW else _GUESSED_SPEED) * min(max(seconds, 0), 1)
        else:
            shift = step = gps_step
        if self.basis is not Basis.GUESS and seconds > 0:
            self.speed += (step / seconds - self.speed) * min(1.0, 2 * seconds)
        self.pose = Pose(self.pose.outward(shift), self.pose.heading * turn, self.pose.distance + step)
        # An estimate that has run ahead of the fixes waits for them, so that no metre counts twice.
        self._by_gps = by_gps if by_gps is None or self._by_gps is None or seconds < 0 else self._by_gps + gps_step
        self._stamp, self._by_wheels = stamp, now
        return step


@dataclass(frozen=True)
class Look:
    """A frame that is worth searching. One that is not `due` only shows that the camera is alive."""

    stamp: int
    due: bool
    captures: bool


class Shutter:
    """Picks the frame nearest each mark along the road. Frames between captures are searched too, 2 m apart at most.

    With neither a fix nor odometry, it guesses the speed, so that objects are still seen, and captures nothing.
    """

    def __init__(self, config: HighwayConfig) -> None:
        self.odometer = Odometer(config.gps)
        self._looks_a_capture = math.ceil(config.capture.spacing / _LONGEST_LOOK)
        self._spacing = config.capture.spacing / self._looks_a_capture
        self._owed, self._marks = 0.0, 0
        self._last: Look | None = None

    def look(self, stamp: int) -> Look | None:
        """Ask for each frame in turn. Asking again about the latest look gives it again."""
        if self._last and stamp == self._last.stamp:
            return self._last
        step = self.odometer.advance(stamp)
        self._owed += step
        marks = int((self._owed + min(step, _LONGEST_LOOK) / 2) / self._spacing) if step else 0
        if not marks and self._last and abs(stamp - self._last.stamp) < HEARTBEAT:
            return None
        self._owed -= marks * self._spacing
        captures, self._marks = divmod(self._marks + marks, self._looks_a_capture)
        self._last = Look(stamp, bool(marks), bool(captures) and self.odometer.basis is not Basis.GUESS)
        return self._last
