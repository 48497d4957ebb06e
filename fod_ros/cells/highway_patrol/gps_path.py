"""How far the vehicle has come by its fixes alone, which wander while it stands.

It is under way only while its latest fixes have gone a good distance, and have done so steadily: noise goes nowhere,
drift is too slow, and a jump is all in one step. The distance is then counted in chords, which noise hardly lengthens.
"""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fod_ros.core.geodesy import Position, displacement
from fod_ros.core.types import SECOND

# A logger that records only when something changes leaves gaps this long.
LONGEST_GAP = 60 * SECOND
FIX_PATIENCE = 5 * SECOND // 2
_LEAST_DEPARTURE = 8.0
_DEPARTURE_ERRORS = 4.0
_LEAST_SPEED = 0.4
# To count as a start, each third of the way is covered at this share of the mean speed, in so many seconds in all.
_LEAST_PACE, _LEAST_START = 0.5, 1.5
_CHORD_SHARE = 0.3
_KEPT = 4000


class _Point(NamedTuple):
    stamp: int
    place: complex


class GpsPath:
    """Fed ahead of the time asked about, as from a file, it interpolates. Otherwise it carries on at its last speed."""

    def __init__(self) -> None:
        self.distance = self.speed = 0.0
        self._position: Position | None = None
        self._reports: list[tuple[int, bool]] = []
        self._points: list[_Point] = []
        self._knots: list[tuple[int, float]] = []
        self._counted = _Point(0, 0j)

    def hear(self, stamp: int, position: Position | None, error: float) -> None:
        if self._reports and stamp <= self._reports[-1][0]:
            if stamp > self._reports[-1][0] - SECOND:
                return
            self._reports, self._points, self._knots, self.speed = [], [], [], 0.0
        self._reports.append((stamp, position is not None))
        if position and self._position and self._points:
            self._points.append(_Point(stamp, self._points[-1].place + displacement(self._position, position)))
            self._count(max(_LEAST_DEPARTURE, _DEPARTURE_ERRORS * error))
        elif position:
            self._counted = _Point(stamp, 0j)
            self._points, self._knots = [self._counted], [(stamp, self.distance)]
        self._position = position or self._position
        for history in (self._reports, self._points, self._knots):
            if len(history) > 2 * _KEPT:
                del history[:_KEPT]

    def distance_at(self, stamp: int) -> float | None:
        """None where there is no valid fix."""
        after = bisect_right(self._reports, (stamp, True))
        if not after or not self._reports[after - 1][1]:
            return None
        before = self._reports[after - 1][0]
        is_bracketed = after < len(self._reports) and self._reports[after][0] - before <= LONGEST_GAP
        if stamp - before > FIX_PATIENCE and not is_bracketed:
            return None
        if (knot := bisect_right(self._knots, (stamp, np.inf))) < len(self._knots):
            (start, near), (end, far) = self._knots[max(knot - 1, 0)], self._knots[knot]
            return near + (far - near) * (stamp - start) / max(end - start, 1)
        latest = self._points[-1]
        most = abs(latest.place - self._counted.place) + self.speed * max(0, stamp - latest.stamp) / SECOND
        return self.distance + min(most, self.speed * (stamp - self._counted.stamp) / SECOND)

    def _count(self, departure: float) -> None:
        if not (run := self._run(departure)):
            self.speed = 0.0
            return
        if run[0].stamp > self._counted.stamp:
            # What lies between is the wandering of a vehicle that stood, unless it is too much for that.
            self._knots.append((run[0].stamp - 1, self.distance))
            self._add(run[0], is_driven=abs(run[0].place - self._counted.place) > 2 * departure)
        for point in run:
            if point.stamp > self._counted.stamp and abs(point.place - self._counted.place) >= _CHORD_SHARE * departure:
                self._add(point, is_driven=True)
        self.speed = abs(run[-1].place - run[0].place) * SECOND / (run[-1].stamp - run[0].stamp)

    def _add(self, point: _Point, is_driven: bool) -> None:
        self.distance += abs(point.place - self._counted.place) * is_driven
        self._counted = point
        self._knots.append((point.stamp, self.distance))

    def _run(self, departure: float) -> list[_Point]:
        """The fewest latest points that go that far, if they show the vehicle under way."""
        points, last = self._points, self._points[-1]
        for first in range(len(points) - (3 if self.speed else 4), -1, -1):
            gone, seconds = last.place - points[first].place, (last.stamp - points[first].stamp) / SECOND
            if abs(gone) < _LEAST_SPEED * seconds and seconds > departure / _LEAST_SPEED:
                break
            if abs(gone) >= departure and (self.speed or seconds >= _LEAST_START):
                run = points[first:]
                marks = [run[round(part * (len(run) - 1) / 3)] for part in range(4)]
                paces = (
                    ((end.place - start.place) / gone).real * seconds * SECOND / (end.stamp - start.stamp)
                    for start, end in pairwise(dict.fromkeys(marks))
                )
                # Two stray fixes could pass for the ends of a run, but they do not move its thirds apart.
                third = len(run) // 3
                spread = sum(late.place - early.place for early, late in zip(run[:third], run[-third:], strict=True))
                is_start = min(least := min(paces), (spread / third / gone).real) >= _LEAST_PACE
                return run if is_start or (self.speed and least >= 0) else []
        return []
