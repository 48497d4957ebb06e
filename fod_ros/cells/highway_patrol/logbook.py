"""The drive itself: each capture with its place and its readings, and the route that they make."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.events import CALIBRATED, CAPTURED, ROUTE
from fod_ros.cells.highway_patrol.ledger import FORMAT_VERSION
from fod_ros.cells.highway_patrol.positioning import Positioner
from fod_ros.cells.highway_patrol.survey import Survey
from fod_ros.core.events import Event
from fod_ros.core.geodesy import Position, bearing, displacement

_ROUTE_STEP, _ROUTE_BREAK = 15.0, 150.0
_STRETCH = 100.0


class Logbook:
    def __init__(self, config: HighwayConfig, positioner: Positioner) -> None:
        self._config, self._positioner = config, positioner
        self._waiting: deque[tuple[Survey, dict[str, Any]]] = deque()
        self._calibration = ""
        self._route: list[Position] = []
        self._latest: Position | None = None
        self._watched = 0.0

    def add(self, survey: Survey, distance: float) -> None:
        odometer, fix = self._positioner.odometer, self._positioner.fix_at(survey.stamp)
        wheels = odometer.on_wheels(survey.stamp)
        readings = {
            "distance_m": round(distance, 2),
            "speed": round(odometer.speed, 2),
            "measured_by": odometer.basis.value,
            "odometry": wheels and [wheels.place.real, wheels.place.imag, wheels.heading.real, wheels.heading.imag],
            "fix": fix and vars(fix),
        }
        self._waiting.append((survey, readings))

    def events(self, now: int, is_last: bool) -> Iterator[Event]:
        """A capture waits for the fix that follows it."""
        while self._waiting and (is_last or self._positioner.is_settled(self._waiting[0][0].stamp, now)):
            survey, readings = self._waiting.popleft()
            if survey.calibration != self._calibration and (mount := self._config.camera.mount):
                self._calibration, cameras = survey.calibration, json.loads(survey.calibration)
                yield _event(CALIBRATED, survey.stamp, {"cameras": cameras, "mount": mount.model_dump()})
            place: dict[str, Any] = dict.fromkeys(("latitude", "longitude", "radius_m", "bearing_deg", "bridged"))
            if where := self._positioner.at(survey.stamp):
                values = *where.position, round(where.of(0)[1], 2), round(bearing(where.heading), 2), where.bridged
                place = dict(zip(place, values, strict=True))
            yield Event(
                CAPTURED, survey.stamp, "", {"format_version": FORMAT_VERSION, **place, **readings}, survey.images
            )
            yield from self._extend(survey.stamp, where.position if where else None)
        if is_last:
            yield from self._close_stretch(now)

    def _extend(self, stamp: int, position: Position | None) -> Iterator[Event]:
        if self._latest and (not position or abs(displacement(self._latest, position)) > _ROUTE_BREAK):
            yield from self._close_stretch(stamp)
            self._route = []
        self._latest, self._watched = position, self._watched + self._config.capture.spacing
        if position and (not self._route or abs(displacement(self._route[-1], position)) >= _ROUTE_STEP):
            self._route.append(position)
        if self._watched >= _STRETCH:
            yield from self._close_stretch(stamp)

    def _close_stretch(self, stamp: int) -> Iterator[Event]:
        if self._watched:
            ends = [self._latest] if self._latest else []
            points = [[round(degrees, 7) for degrees in each] for each in dict.fromkeys(self._route + ends)]
            yield _event(ROUTE, stamp, {"length_m": round(self._watched, 2), "points": points})
            self._route, self._watched = ends, 0.0


def _event(name: str, stamp: int, data: dict[str, Any]) -> Event:
    return Event(name, stamp, data={"format_version": FORMAT_VERSION, **data})
