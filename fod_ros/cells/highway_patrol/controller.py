"""The patrol's logic: it places what the localiser confirms, and enters each object in the ledger once."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.events import FOUND, MILEPOST_SEEN, SEEN_AGAIN
from fod_ros.cells.highway_patrol.gps_path import FIX_PATIENCE
from fod_ros.cells.highway_patrol.ledger import Find, Ledger
from fod_ros.cells.highway_patrol.logbook import Logbook
from fod_ros.cells.highway_patrol.positioning import Positioner
from fod_ros.cells.highway_patrol.survey import Survey
from fod_ros.core.events import Event
from fod_ros.core.geodesy import bearing
from fod_ros.core.machine import Commands, Observation, Reading
from fod_ros.core.types import SECOND

# An object is entered when the vehicle has passed it, or this long after it is confirmed.
_PATIENCE = SECOND // 2


@dataclass
class _Passing:
    """A confirmed object: its row of the latest survey, that row placed, and what has been entered of it."""

    since: int
    survey: Survey
    row: int
    is_passed: bool = False
    placed: Find | None = None
    photos: Mapping[str, bytes] | None = None
    entered: Find | None = None
    earlier: Find | None = None
    number: int | None = None


class Patrol:
    """It is told every reading, and takes surveys only while it is `on_duty`."""

    def __init__(self, config: HighwayConfig, classes: Sequence[str]) -> None:
        self._config, self._classes = config, classes
        self.positioner, self.ledger = Positioner(config.gps), Ledger(config.patrol.lane_width)
        self.on_duty = self.model_simulated_only = False
        self._logbook = Logbook(config, self.positioner)
        self._passing: dict[tuple[int, int], _Passing] = {}
        self._distances: deque[tuple[int, float]] = deque(maxlen=300)
        self._surveys: list[Survey] = []
        self._run = self._began = 0
        self._has_fix, self._ignores_wheels = True, False

    def hear(self, reading: Reading) -> None:
        self.positioner.hear(reading)
        if isinstance(reading, Survey) and self.on_duty:
            self._surveys.append(reading)

    def start(self, now: int, observation: Observation) -> None:
        self.on_duty, self._run, self._began = True, self._run or now, now

    def step(self, now: int, observation: Observation) -> tuple[Commands, list[Event]]:
        return Commands(), [*self._remarks(now), *self.records(now)]

    def keep_pace(self, now: int) -> float:
        """Call it at every step, on duty or not. Gives the distance since the last."""
        odometer = self.positioner.odometer
        step = odometer.advance(now)
        if self._distances and now < self._distances[-1][0]:
            self._distances.clear()
        self._distances.append((now, odometer.pose.distance))
        return step

    def records(self, now: int, is_last: bool = False) -> Iterator[Event]:
        """Those that are ready; or, if this `is_last`, all there are."""
        surveys, self._surveys = self._surveys, []
        for survey in surveys:
            self._take(survey, now)
        yield from self._logbook.events(now, is_last)
        for key, each in list(self._passing.items()):
            if not (is_last or self.positioner.is_settled(int(each.survey.nearest_at[each.row]), now)):
                continue
            if not each.placed or each.placed.last_seen != each.survey.last_seen[each.row]:
                each.placed, each.photos = self._placed(each.survey, each.row), each.survey.photos[each.row]
            is_due = is_last or each.is_passed or (not each.entered and abs(now - each.since) >= _PATIENCE)
            if is_due and each.placed != each.entered:
                yield self._enter(each, each.placed, now)
            if each.is_passed:
                del self._passing[key]

    def _take(self, survey: Survey, now: int) -> None:
        if survey.captured:
            self._logbook.add(survey, self._distance_at(survey.stamp))
        for each in self._passing.values():
            each.is_passed = True
        # A localiser that is started again counts its objects from one again.
        for row, key in enumerate(zip(survey.ids.tolist(), survey.first_seen.tolist(), strict=True)):
            each = self._passing.setdefault(key, _Passing(now, survey, row))
            each.survey, each.row, each.is_passed = survey, row, False

    def _distance_at(self, stamp: int) -> float:
        times, distances = zip(*self._distances or [(stamp, 0.0)], strict=True)
        return float(np.interp(0, [time - stamp for time in times], distances))

    def _placed(self, survey: Survey, row: int) -> Find:
        stamp, point, size = int(survey.nearest_at[row]), complex(*survey.nearest[row]), float(survey.size[row])
        kind, rules, where = self._classes[survey.class_ids[row]], self._config.patrol, self.positioner.at(stamp)
        position, radius = where.of(point, float(np.hypot(survey.sigma[row], size / 4))) if where else (None, None)
        return Find(
            number=0,
            kind=kind,
            is_milepost=kind == rules.milepost_class,
            size_m=round(size, 2),
            height_m=round(float(survey.heights[row]), 2),
            latitude=position and round(position[0], 8),
            longitude=position and round(position[1], 8),
            radius_m=radius and round(radius, 2),
            bearing_deg=round(bearing(where.heading), 1) if where else None,
            placed_at=stamp,
            ahead_m=round(point.real, 2),
            offset_m=round(point.imag, 2),
            lane=round(point.imag / rules.lane_width),
            run=self._run,
            along_m=round(self._distance_at(stamp) + point.real, 1),
            first_seen=int(survey.first_seen[row]),
            last_seen=int(survey.last_seen[row]),
            score=round(float(survey.scores[row]), 3),
            photo_range_m=round(abs(point), 1),
            views=int(survey.views[row]),
            model_simulated_only=self.model_simulated_only,
        )

    def _enter(self, passing: _Passing, seen: Find, now: int) -> Event:
        if not passing.entered:
            passing.earlier = self.ledger.match(seen)
        is_new = not (passing.entered or passing.earlier)
        find = self.ledger.enter(seen, passing.earlier, passing.number)
        passing.entered, passing.number = seen, find.number
        is_best = not passing.earlier or seen.photo_range_m < passing.earlier.photo_range_m
        name = SEEN_AGAIN if not is_new else MILEPOST_SEEN if find.is_milepost else FOUND
        return Event(name, now, _in_words(find), self.ledger.data(find), passing.photos or {} if is_best else {})

    def _remarks(self, now: int) -> Iterator[Event]:
        fix, ignores_wheels = self.positioner.fix_at(now), self.positioner.odometer.ignores_wheels
        has_fix = bool(fix and fix.position and (now - fix.stamp < FIX_PATIENCE or fix is not self.positioner.latest))
        if has_fix != self._has_fix and (fix or now - self._began > FIX_PATIENCE):
            self._has_fix = has_fix
            yield Event("fix_regained" if has_fix else "fix_lost", now)
        if ignores_wheels and not self._ignores_wheels:
            yield Event("odometry_ignored", now)
        self._ignores_wheels = ignores_wheels


def _in_words(find: Find) -> str:
    side = f"{abs(find.offset_m):.1f} m to the {'left' if find.offset_m > 0 else 'right'}"
    place = (
        f"within {find.radius_m:.1f} m of {find.latitude:.6f}, {find.longitude:.6f}" if find.position else "not placed"
    )
    return f"Number {find.number}: {find.kind} of {find.size_m:.2f} m, {side}, {place}."
