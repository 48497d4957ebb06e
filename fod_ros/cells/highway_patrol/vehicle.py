"""The simulated patrol vehicle: its driver's plan, the traffic around it, and its odometry and GPS."""

import cmath
import math

import numpy as np

from fod_ros.cells.highway_patrol.config import HighwayConfig, RoadConfig
from fod_ros.cells.highway_patrol.road import LANE, Road
from fod_ros.core.geodesy import Fix, Position, displaced
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import SECOND, Array
from fod_ros.sim.world import Physics

_ACCELERATION, _BRAKING = 2.5, 3.5
_RUN_OUT = 90.0
_WEAVE, _WEAVE_LENGTH = 0.25, 170.0
# The body nods on its springs, rad: at full speed, and for each m/s² of braking.
_BOUNCE, _DIVE = 0.003, 0.002
_OVERTAKING, _HEADWAY = 1.3, 28.0
# As in the URDF.
_WHEELBASE, _WHEEL_RADIUS = 2.8, 0.34
_AXLES = [f"{end}_{side}_axle" for end in ("rear", "front") for side in ("left", "right")]
_SCALE_ERROR, _GYRO_BIAS = 0.005, math.radians(0.02)
_GPS_LATENCY = SECOND // 12


class Drive:
    """From rest, along the road with one stop, to rest beyond its end. Times are seconds from the start."""

    def __init__(self, config: RoadConfig, road: Road, random: np.random.Generator) -> None:
        self._road, self._cruise = road, config.speed_kmh / 3.6
        along = np.arange(0, road.end + _RUN_OUT, 0.05)
        free = np.minimum(self._cruise, np.sqrt(2 * np.minimum(_ACCELERATION * along, _BRAKING * (along[-1] - along))))
        stop = int(random.uniform(0.3, 0.7) * road.end / 0.05)
        beyond = along - along[stop]
        speeds = np.minimum(free, np.sqrt(2 * np.maximum(_ACCELERATION * beyond, -_BRAKING * beyond)))
        speeds = speeds if config.stop else free
        times, free_times = (np.append(0, np.cumsum(0.1 / (each[1:] + each[:-1]))) for each in (speeds, free))
        self._times = np.concatenate((times[: stop + 1], times[stop:] + config.stop))
        self._along, self._speeds = (np.insert(each, stop, each[stop]) for each in (along, speeds))
        self._leader = free_times, along
        self.duration = float(np.interp(road.end, self._along, self._times))
        self._phases = random.uniform(0, 2 * np.pi, 3)
        others = max(config.vehicles - 1, 0)
        self._overtaken = (np.arange(others) + random.uniform(0.15, 0.85, others)) * self.duration / max(others, 1)

    def along(self, seconds: float) -> float:
        return float(np.interp(seconds, self._times, self._along))

    def speed(self, seconds: float) -> float:
        return float(np.interp(seconds, self._times, self._speeds))

    def pose(self, seconds: float) -> Array:
        along, speed = self.along(seconds), self.speed(seconds)
        weave, braking = 2 * math.pi * along / _WEAVE_LENGTH, (self.speed(seconds - 0.4) - speed) / 0.4
        bounce = sum(math.sin(rate * seconds + phase) for rate, phase in zip((7.5, 11.3), self._phases, strict=False))
        pitch = _DIVE * braking + _BOUNCE * bounce * speed / self._cruise
        roll = _BOUNCE * math.sin(5.1 * seconds + self._phases[2]) * speed / self._cruise
        yaw = _WEAVE * 2 * math.pi / _WEAVE_LENGTH * math.cos(weave)
        return np.asarray(self._road.pose(along, _WEAVE * math.sin(weave)) @ from_rpy((0, 0, 0), (roll, pitch, yaw)))

    def steer(self, seconds: float, step: float, pose: Array, physics: Physics) -> None:
        """Turns the wheels so as to follow the plan, by pure pursuit."""
        along, speed = self.along(seconds), self.speed(seconds)
        due, aim = apply(invert(pose), self._road.points(np.array((along, along + 6 + speed / 2)), 0.0))
        angle = math.atan(2 * _WHEELBASE * aim[1] / (aim[0] ** 2 + aim[1] ** 2))
        spin = (speed + due[0] * min(speed, 1.0)) / _WHEEL_RADIUS
        physics.step(step, dict.fromkeys(("left_steering", "right_steering"), angle), dict.fromkeys(_AXLES, spin))

    def traffic(self, seconds: float) -> list[tuple[float, float]]:
        """Along and left, for the vehicle ahead and then for those that overtake."""
        leader = _HEADWAY + 1.02 * float(np.interp(seconds, *self._leader))
        speed = _OVERTAKING * self._cruise
        return [(leader, 0.0), *((self.along(at) + speed * (seconds - at), LANE) for at in self._overtaken)]


class Instruments:
    """Wheel odometry with a gyro, which errs in scale and drifts; and a receiver whose error wanders."""

    def __init__(self, config: HighwayConfig, duration: float, random: np.random.Generator) -> None:
        self._config, self._antenna, self._random = config.sim.navigation, np.array(config.gps.antenna), random
        self._scale, self._bias = 1 + random.normal(0, _SCALE_ERROR), random.normal(0, _GYRO_BIAS)
        self._outage = random.uniform(0.2, 0.8) * duration
        self._error = self._gps_noise()
        self._last: tuple[int, Array] | None = None
        self._place, self._heading, self._fixes = 0j, 0.0, 0
        self._coming: list[Fix] = []

    def position(self, point: Array) -> Position:
        """Of a point in the world, whose x is east and y north."""
        return displaced(self._config.origin, complex(point[0], point[1]))

    def odometry(self, now: int, pose: Array) -> Odometry:
        (then, before), self._last = self._last or (now - 1, pose), (now, pose)
        seconds, step = (now - then) / SECOND, float((pose[:3, 3] - before[:3, 3]) @ pose[:3, 0]) * self._scale
        turn = cmath.phase(complex(*pose[:2, 0]) / complex(*before[:2, 0])) + self._bias * seconds * (step > 0)
        self._place += cmath.rect(step, self._heading + turn / 2)
        self._heading += turn
        return Odometry(now, from_rpy((self._place.real, self._place.imag, 0), (0, 0, self._heading)), step / seconds)

    def fixes(self, now: int, seconds: float, pose: Array) -> list[Fix]:
        """Those that arrive now."""
        config = self._config
        if seconds * config.gps_rate >= self._fixes:
            kept = math.exp(-1 / config.gps_rate / config.gps_correlation)
            self._fixes, self._error = self._fixes + 1, kept * self._error + math.sqrt(1 - kept**2) * self._gps_noise()
            antenna = apply(pose, self._antenna) + np.array((self._error.real, self._error.imag, 0))
            fix = Fix(now, self.position(antenna), float(antenna[2]), config.gps_error or None)
            self._coming.append(Fix(now) if 0 <= seconds - self._outage < config.outage else fix)
        arrived = [fix for fix in self._coming if now - fix.stamp >= _GPS_LATENCY]
        self._coming = self._coming[len(arrived) :]
        return arrived

    def _gps_noise(self) -> complex:
        return complex(*self._random.normal(0, self._config.gps_error / math.sqrt(2), 2))
