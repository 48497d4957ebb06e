"""The belt's motion: it starts when sorting does, wanders about its speed, and stops once."""

import numpy as np

from fod_ros.cells.gangue_sorter.simulated.config import DriveConfig
from fod_ros.core.types import Array

_TICK = 0.005
_DRIFT_PERIOD = 13.0


class Drive:
    """It runs for `length` metres, and then comes to rest. Times are the simulation's, in s."""

    def __init__(self, config: DriveConfig, length: float, random: np.random.Generator) -> None:
        self.started_at = np.inf
        phase, change = random.uniform(0, 2 * np.pi), config.acceleration * _TICK
        stop_at = np.inf if config.stop_at is None else config.stop_at * length
        self._travels, self._is_driven, speed, stood = [0.0], [True], 0.0, 0.0
        self.duration = 0.0
        while self._travels[-1] < length or speed:
            time, travel = len(self._travels) * _TICK, self._travels[-1]
            is_driven = travel < length and (travel < stop_at or stood > config.stop_for)
            wanted = is_driven * config.speed * (1 + config.drift * np.sin(phase + 2 * np.pi * time / _DRIFT_PERIOD))
            speed = min(max(float(wanted), speed - change), speed + change)
            stood += _TICK * (not speed)
            self._travels.append(travel + speed * _TICK)
            self._is_driven.append(is_driven)
            self.duration = time if travel < length else self.duration
        self._travels.append(self._travels[-1])
        self._profile = np.arange(len(self._travels)) * _TICK, np.array(self._travels)

    def at(self, time: float) -> tuple[float, float, bool]:
        """The travel, the speed, and whether the motor is on."""
        if time < self.started_at:
            return 0.0, 0.0, False
        ticks = (time - self.started_at) / _TICK
        tick = min(int(ticks), len(self._travels) - 2)
        before, after = self._travels[tick], self._travels[tick + 1]
        return before + (after - before) * (ticks - tick), (after - before) / _TICK, self._is_driven[tick]

    def travels(self, times: Array) -> Array:
        return np.asarray(np.interp(times - min(self.started_at, 1e9), *self._profile))
