"""Tracks of objects that swing about a fixed tie, and a tally of where the conductor has been seen."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from fod_ros.cells.line_clearer.sight import Sighting, Trace
from fod_ros.core.config import TrackerConfig
from fod_ros.core.types import SECOND, Array

# Across the line, a sighting may be this far from its track, in m.
_SWING = 0.5
# A track is the mean of about this many sightings, which spans a swing.
_MEMORY = 8
_UNCONFIRMED_PATIENCE = SECOND
_KEPT_BEHIND = 8.0
_CELL = 0.1
_MOST_VOTES = 3


@dataclass
class Track:
    """`state` is x, y, z, half the width and half the height."""

    id: int
    state: list[float]
    last_seen: int = 0
    box: tuple[float, ...] = ()
    weight: float = 0.0
    sigma: float = math.inf
    sightings: int = 0
    classes: Counter[int] = field(default_factory=Counter)

    @property
    def distance(self) -> float:
        """From the conductor's axis to the nearest edge."""
        _, y, z, half_width, half_height = self.state
        return math.hypot(max(abs(y) - half_width, 0), max(abs(z) - half_height, 0))

    def absorb(self, stamp: int, seen: Sighting) -> None:
        weight = seen.sigma**-2
        self.weight = self.weight * (1 - 1 / _MEMORY) + weight
        gain = weight / self.weight
        self.state = [old + gain * (new - old) for old, new in zip(self.state, (*seen.xyz, *seen.halves), strict=True)]
        # Successive sightings share most of their error, so averaging does not shrink it.
        self.sigma = seen.sigma if gain == 1 else self.sigma + gain * (seen.sigma - self.sigma)
        self.last_seen, self.box, self.sightings = stamp, seen.box, self.sightings + 1
        self.classes[seen.class_id] += 1


class SwayTracker:
    """A confirmed track lasts until the robot is well past it. `last_seen` says whether its object is still there."""

    def __init__(self, config: TrackerConfig) -> None:
        self._config = config
        self._tracks: list[Track] = []

    def update(self, stamp: int, odometer: float, sightings: list[Sighting]) -> list[Track]:
        """Sightings come best first, with x as an odometer reading."""
        for number, seen in enumerate(sightings):
            misfit, track = min(
                ((self._misfit(each, seen), each) for each in self._tracks), key=_first, default=(1, None)
            )
            if track is None or misfit >= 1:
                # Made from the stamp, an id is not used again after a restart.
                track = Track(stamp // 1000 + number, [*seen.xyz, *seen.halves])
                self._tracks.append(track)
            if track.last_seen != stamp:
                track.absorb(stamp, seen)
            else:
                track.classes[seen.class_id] += 1
        self._tracks = [each for each in self._tracks if self._lasts(each, stamp, odometer)]
        return [each for each in self._tracks if each.sightings >= self._config.confirm_frames]

    def _misfit(self, track: Track, seen: Sighting) -> float:
        (x, y, z), gate = seen.xyz, self._config.gate + 2.5 * math.hypot(track.sigma, seen.sigma)
        return max(abs(x - track.state[0]) / gate, math.hypot(y - track.state[1], z - track.state[2]) / _SWING)

    def _lasts(self, track: Track, stamp: int, odometer: float) -> bool:
        if track.sightings < self._config.confirm_frames:
            return 0 <= stamp - track.last_seen <= _UNCONFIRMED_PATIENCE
        return abs(track.state[0] - odometer) < 2 * _KEPT_BEHIND and track.state[0] > odometer - _KEPT_BEHIND


def _first(pair: tuple[float, Track]) -> float:
    return pair[0]


class Tally:
    """Each stretch of conductor is looked at many times, against changing backgrounds, as the robot nears it."""

    def __init__(self, nose: float) -> None:
        self._nose, self._first = nose, 0
        self._votes: Array | None = None

    def gaps(self, odometer: float, trace: Trace) -> tuple[tuple[float, float], ...]:
        """The stretches ahead of the robot where the conductor has not been seen. The last has no end."""
        stations, first = trace.stations, math.floor((odometer + self._nose) / _CELL)
        count = max(1, math.ceil((stations[-1] - self._nose) / _CELL))
        middles = (np.arange(count) + first + 0.5) * _CELL - odometer
        hidden, shift = middles < stations[0], first - self._first
        # The stretch under the camera at the very start is in plain view of whoever puts the robot on.
        votes = (middles < stations[0] + _CELL / 2) * (_MOST_VOTES if self._votes is None else 0)
        if self._votes is not None and (kept := min(count, len(self._votes)) - abs(shift)) > 0:
            votes[max(-shift, 0) :][:kept] = self._votes[max(shift, 0) :][:kept]
        # Near by, a cell holds several stations, and the worst of them counts.
        starts = np.searchsorted(stations, middles - _CELL / 2).clip(max=len(stations) - 1)
        votes += np.minimum.reduceat(trace.votes, starts) * ~hidden
        self._votes, self._first = np.minimum(np.maximum(votes, -1), _MOST_VOTES), first
        unseen = np.concatenate(((False,), self._votes <= 0, (True,)))
        edges = [(first + cell) * _CELL for cell in np.flatnonzero(unseen[1:] != unseen[:-1]).tolist()]
        return tuple(zip(edges[::2], [*edges[1::2], math.inf], strict=True))
