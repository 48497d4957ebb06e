"""The objects of one patrol, each under one number however often it is tracked anew, and their records."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fod_ros.cells.line_clearer.config import NEST, LineConfig
from fod_ros.cells.line_clearer.locator import Locator
from fod_ros.cells.line_clearer.readings import Line, Target
from fod_ros.core.events import Event
from fod_ros.perception.photos import as_jpeg

# A finding is announced once its place along the line is known this well, in m.
_WELL_PLACED = 0.12
_SAME_ALONG, _SAME_ACROSS = 0.35, 0.5
_MARK = (0, 255, 255)


@dataclass
class Finding:
    """`place` is its tie's, on the span. `photo` is from its latest sighting, and `before` from its latest request."""

    track: int
    target: Target
    place: float = 0.0
    doubt: float = 0.0
    photo: bytes = b""
    before: bytes = b""
    number: int = 0
    is_nest: bool = False
    is_open: bool = True
    is_removed: bool = False
    is_surveyed: bool = False
    is_unchecked: bool = False
    cuts: int = 0
    asks: int = 0
    seen_again: int = 0

    def before_and(self, after: bytes) -> dict[str, bytes]:
        return {"before": self.before, "after": self.marked(after)}

    def marked(self, photo: bytes) -> bytes:
        """With a box where this object was last seen, since a photo may show several."""
        image = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR) if photo else None
        if image is None:
            return photo
        left, top, right, bottom = (round(each) for each in self.target.box)
        cv2.rectangle(image, (left - 4, top - 4), (right + 4, bottom + 4), _MARK, 1 + len(image) // 600)
        return as_jpeg(image, 90)


class Findings:
    """Those first seen before `began` belong to an earlier patrol. Events go into `events`."""

    def __init__(self, config: LineConfig, locator: Locator, classes: Sequence[str], began: int, events: list[Event]):
        self._config, self._locator, self._classes, self._began, self._events = config, locator, classes, began, events
        self._by_track: dict[int, Finding] = {}
        self._announced = 0
        self.all: list[Finding] = []

    def open(self) -> Iterator[Finding]:
        """Nearest to the start first."""
        return (each for each in self.all if each.is_open)

    def is_on_line(self, finding: Finding) -> bool:
        return finding.target.distance <= self._config.cutter.tether

    def update(self, now: int, line: Line) -> None:
        for track, target in line.targets.items():
            if target.last_seen < self._began and track not in self._by_track:
                continue
            finding = self._by_track.get(track) or self._adopt(track, target)
            finding.is_nest |= target.ever_nest
            if finding.is_removed and target.last_seen == line.stamp:
                self._seen_again(now, finding, line)
            if finding.is_removed or target.last_seen < finding.target.last_seen:
                continue
            finding.track, finding.target = track, target
            finding.place, finding.doubt = self._place_of(target), self._locator.doubt + 2 * target.sigma
            if target.last_seen == line.stamp or not finding.photo:
                finding.photo = line.photo
            if target.sigma <= _WELL_PLACED:
                self.announce(now, finding)
        self.all.sort(key=lambda each: each.place)

    def announce(self, now: int, finding: Finding) -> None:
        if not finding.number:
            self._announced = finding.number = self._announced + 1
            self.note("object_found", now, finding, photos={"found": finding.marked(finding.photo)})

    def removed(self, now: int, finding: Finding, after: bytes) -> None:
        finding.is_open, finding.is_removed = False, True
        self.note("object_removed", now, finding, photos=finding.before_and(after), cuts=finding.cuts)

    def failed(self, now: int, finding: Finding, after: bytes) -> None:
        self.note("cut_failed", now, finding, photos=finding.before_and(after), cuts=finding.cuts)
        if finding.cuts > self._config.cutter.retries:
            self.leave(now, finding, "it stayed on after every cut")

    def leave(self, now: int, finding: Finding, reason: str) -> None:
        self.announce(now, finding)
        finding.is_open = False
        self.note(
            "object_left", now, finding, f"Why: {reason}.", {"left": finding.marked(finding.photo)}, reason=reason
        )

    def note(
        self,
        name: str,
        now: int,
        finding: Finding,
        said: str = "",
        photos: dict[str, bytes] | None = None,
        **more: object,
    ) -> None:
        target = finding.target
        kind = NEST if finding.is_nest else self._classes[target.class_id]
        data = {
            "finding": finding.number,
            "class": kind,
            "place_m": round(finding.place, 3),
            "doubt_m": round(finding.doubt, 3),
            "left_m": round(target.xyz[1], 3),
            "above_m": round(target.xyz[2], 3),
            "width_m": round(target.size, 3),
            "on_line": self.is_on_line(finding),
            "xyz": list(target.xyz),
            "odometer": self._locator.odometer,
            **more,
        }
        detail = f"Number {finding.number}: {kind} at {finding.place:.2f} m. {said}".strip()
        self._events.append(Event(name, now, detail, data, {key: each for key, each in (photos or {}).items() if each}))

    def _seen_again(self, now: int, finding: Finding, line: Line) -> None:
        """The detector may have missed it during the check, and the record must not say that it is gone."""
        finding.seen_again += 1
        if finding.seen_again >= self._config.tracker.confirm_frames:
            finding.is_removed, finding.is_open, finding.seen_again = False, True, 0
            self.failed(now, finding, line.photo)

    def _place_of(self, target: Target) -> float:
        """It hangs straight down from its tie, while the robot is tilted with the conductor."""
        place = target.xyz[0] + self._locator.offset
        return place - target.xyz[2] * self._config.span.slope(place)

    def _adopt(self, track: int, target: Target) -> Finding:
        place = self._place_of(target)
        same = (
            each
            for each in self.all
            if not each.is_removed
            and abs(each.place - place) < _SAME_ALONG
            and math.dist(each.target.xyz[1:], target.xyz[1:]) < _SAME_ACROSS
        )
        if (finding := next(same, None)) is None:
            self.all.append(finding := Finding(track, target))
        self._by_track[track] = finding
        return finding
