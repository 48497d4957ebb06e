"""The simulated gates: what their outputs did, what that covered, and which of their limits it broke."""

from typing import NamedTuple

import numpy as np

from fod_ros.cells.gangue_sorter.config import GatesConfig
from fod_ros.cells.gangue_sorter.simulated.drive import Drive
from fod_ros.cells.gangue_sorter.simulated.feed import Feed
from fod_ros.core.types import Array

# For an output's rounding to the PLC's clock, in s.
_TOLERANCE = 1e-4
_LANE_SPACING = 1e5


class Blast(NamedTuple):
    """One spell of an output. `meant_for` is the travel at which its pulse was to take effect, or NaN."""

    gate: int
    on: float
    off: float
    meant_for: float
    works: bool
    was_cut: bool


class Bank:
    def __init__(self, config: GatesConfig, delay_error: float, drive: Drive, random: np.random.Generator) -> None:
        self.config, self._drive = config, drive
        delays = np.array((config.each("open_delay_ms"), config.each("close_delay_ms")))
        self.open_delays, self.close_delays = (delays + random.normal(0, delay_error, delays.shape)).clip(0)
        self.on: dict[int, Blast] = {}
        self._done: list[Blast] = []

    def turn_on(self, gate: int, time: float, meant_for: float, works: bool) -> None:
        self.on[gate] = Blast(gate, time, np.inf, meant_for, works, True)

    def turn_off(self, gate: int, time: float, was_cut: bool) -> None:
        self._done.append(self.on.pop(gate)._replace(off=time, was_cut=was_cut))

    def blasts(self, now: float) -> Array:
        """A row for each, with the fields of Blast, by gate and then by time."""
        rows = np.array([*self._done, *(each._replace(off=now) for each in self.on.values())], float).reshape(-1, 6)
        return np.asarray(rows[np.lexsort((rows[:, 1], rows[:, 0]))])

    def stretches(self, blasts: Array) -> tuple[Array, Array]:
        """The belt's travel as each takes effect, and as that ends."""
        gates = blasts[:, 0].astype(int)
        begins = self._drive.travels(blasts[:, 1] + self.open_delays[gates])
        return begins, np.maximum(begins, self._drive.travels(blasts[:, 2] + self.close_delays[gates]))

    def covers(self, feed: Feed, blasts: Array) -> Array:
        """The share of each lump's footprint that a gate acted on."""
        if not len(blasts := blasts[blasts[:, 4] > 0]):
            return np.zeros(len(feed))
        config, (y, backs, fronts) = self.config, feed.strips
        # The lanes are laid end to end, so that one running total serves them all.
        begins, ends = (each + blasts[:, 0] * _LANE_SPACING for each in self.stretches(blasts))
        marks = np.maximum.accumulate(np.column_stack((begins, ends)).ravel())
        totals = np.cumsum(np.diff(marks, prepend=marks[0]) * (np.arange(len(marks)) % 2))
        lanes = np.floor((y - config.right_edge) / config.pitch)
        meets = config.each("distance")[lanes.astype(int).clip(0, config.count - 1)] + lanes * _LANE_SPACING
        acted = np.interp(meets - backs, marks, totals) - np.interp(meets - fronts, marks, totals)
        return np.asarray(acted.sum(axis=1) / (fronts - backs).sum(axis=1))

    def violations(self, blasts: Array) -> dict[str, int]:
        gates, on, off, was_cut = blasts[:, 0].astype(int), blasts[:, 1], blasts[:, 2], blasts[:, 5] > 0
        short = ~was_cut & (off - on < self.config.each("min_pulse_ms")[gates] * 0.999 - _TOLERANCE)
        over = 0
        for gate, share in enumerate(self.config.each("max_duty")):
            ons, offs = on[gates == gate], off[gates == gate]
            used = np.cumsum(offs - ons)
            # The worst window runs from some pulse's start to some later one's end.
            excess = used - share * offs - np.minimum.accumulate(used - (offs - ons) - share * ons)
            over += int((excess > self.config.max_burst * 1.001 + 20 * _TOLERANCE).any())
        return {"short_pulse": int(short.sum()), "over_duty": over}
