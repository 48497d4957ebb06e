"""One record for each object, however many passes saw it. The journal's events are its only memory."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from fod_ros.cells.highway_patrol.events import FOUND, MARKED, MILEPOST_SEEN, SEEN_AGAIN
from fod_ros.core.errors import InputError
from fod_ros.core.geodesy import Position, displaced, displacement

FORMAT_VERSION = 1
LEDGER_EVENTS = (FOUND, MILEPOST_SEEN, SEEN_AGAIN, MARKED)
OPEN, CLEARED, FALSE = STATUSES = ("open", "cleared", "false")
_METRES_A_DEGREE = 110_000
_SIZE_RATIO, _OFFSET_SPREAD = 2.0, 1.2
_SAME_WAY = 45.0
_ONE_PASS = 6.0


@dataclass(frozen=True)
class Find:
    """Debris or a milepost. One that is not placed has no latitude, longitude, radius or bearing.

    At the time `placed_at` it lay `ahead_m` ahead of the vehicle and `offset_m` to its left, which was `along_m` into
    the drive `run`.
    """

    number: int
    kind: str
    is_milepost: bool
    size_m: float
    height_m: float
    latitude: float | None
    longitude: float | None
    radius_m: float | None
    bearing_deg: float | None
    placed_at: int
    ahead_m: float
    offset_m: float
    lane: int
    run: int
    along_m: float
    first_seen: int
    last_seen: int
    score: float
    photo_range_m: float
    views: int
    model_simulated_only: bool
    passes: int = 1
    status: str = OPEN

    @property
    def position(self) -> Position | None:
        return None if self.latitude is None or self.longitude is None else (self.latitude, self.longitude)

    def distance_to(self, other: "Find") -> float | None:
        """Straight; or, where one is not placed, along the drive that saw both."""
        if self.position and other.position:
            return abs(displacement(self.position, other.position))
        return abs(self.along_m - other.along_m) if self.run == other.run else None


class Ledger:
    def __init__(self, lane_width: float = 3.7) -> None:
        self._lane_width = lane_width
        self.finds: dict[int, Find] = {}
        self._forgotten = 0
        self._entered: set[int] = set()
        self._marked_at: dict[int, int] = {}

    def remember(self, name: str, data: Mapping[str, Any]) -> None:
        """Takes the journal's LEDGER_EVENTS, in order."""
        if data["format_version"] > FORMAT_VERSION:
            raise InputError("The journal's finds were written by a newer fod_ros. Upgrade to read them.")
        known = self.finds.get(data["number"])
        if name != MARKED:
            find = Find(**{field.name: data[field.name] for field in fields(Find)})
            # A mark made while the patrol ran may not have reached it yet.
            self.finds[find.number] = replace(find, status=known.status) if known else find
        elif known:
            self.finds[known.number] = replace(known, status=data["status"])
            self._marked_at[known.number] = data["at"]

    def forget(self) -> None:
        """Matches nothing to the finds so far, and does not use their numbers again."""
        self._forgotten, self.finds = self._last_number, {}

    def match(self, seen: Find) -> Find | None:
        """The earlier record of this object. What was cleared is gone, so anything seen there since is new."""
        rivals = (each for each in self.finds.values() if each.kind == seen.kind and not self._was_gone(each, seen))
        misfit, best = min(((self._misfit(each, seen), each) for each in rivals), key=lambda p: p[0], default=(2, None))
        return best if misfit < math.inf else None

    def enter(self, seen: Find, earlier: Find | None, number: int | None = None) -> Find:
        """Adds a pass to an earlier record, or makes a new one. Given its `number`, replaces what this pass entered."""
        find = _merged(earlier, seen) if earlier else replace(seen, number=number or self._last_number + 1)
        self.finds[find.number] = replace(find, status=self.finds.get(find.number, find).status)
        self._entered.add(find.number)
        return self.finds[find.number]

    def data(self, find: Find) -> dict[str, Any]:
        """For an event."""
        post, distance = nearest_milepost(find, self.finds.values())
        beside = {"milepost": post, "milepost_distance_m": distance}
        return {"format_version": FORMAT_VERSION, **asdict(find), "placed": bool(find.position), **beside}

    @property
    def _last_number(self) -> int:
        return max(self.finds, default=self._forgotten)

    def _was_gone(self, known: Find, seen: Find) -> bool:
        return known.status == CLEARED and self._marked_at.get(known.number, 0) < seen.last_seen

    def _misfit(self, known: Find, seen: Find) -> float:
        if not (known.position and seen.position and known.radius_m and seen.radius_m):
            return math.inf
        gate = math.hypot(known.radius_m, seen.radius_m)
        if abs(known.position[0] - seen.position[0]) * _METRES_A_DEGREE > gate:
            return math.inf
        apart = abs(displacement(known.position, seen.position))
        # On one pass the localiser has told them apart, far better than GPS could.
        if known.number in self._entered and abs(known.along_m - seen.along_m) < apart + _ONE_PASS:
            return math.inf
        misfits = [apart / gate, abs(math.log((known.size_m + 0.05) / (seen.size_m + 0.05), _SIZE_RATIO))]
        if abs(math.remainder((known.bearing_deg or 0) - (seen.bearing_deg or 0), 360)) < _SAME_WAY:
            # The vehicle may be in another lane this time.
            misfits.append(abs(math.remainder(known.offset_m - seen.offset_m, self._lane_width)) / _OFFSET_SPREAD)
        return math.hypot(*misfits) if max(misfits) <= 1 else math.inf


def nearest_milepost(find: Find, others: Iterable[Find]) -> tuple[int | None, float | None]:
    """Its number, and the distance to it."""
    if find.is_milepost:
        return None, None
    posts = (each for each in others if each.is_milepost and each.status != FALSE)
    distances = [(apart, post.number) for post in posts if (apart := find.distance_to(post)) is not None]
    return (min(distances)[1], round(min(distances)[0], 1)) if distances else (None, None)


def _merged(known: Find, seen: Find) -> Find:
    """Two passes may share their GPS error, so the radius is the better one's, and no less."""
    position, radius = known.position, known.radius_m
    if position and radius and seen.position and seen.radius_m:
        share = radius**2 / (radius**2 + known.passes * seen.radius_m**2)
        position, radius = (
            displaced(position, share * displacement(position, seen.position)),
            min(radius, seen.radius_m),
        )
    best = seen if seen.photo_range_m < known.photo_range_m else known
    return replace(
        seen,
        number=known.number,
        size_m=best.size_m,
        height_m=best.height_m,
        photo_range_m=best.photo_range_m,
        latitude=position and round(position[0], 8),
        longitude=position and round(position[1], 8),
        radius_m=radius,
        first_seen=min(known.first_seen, seen.first_seen),
        last_seen=max(known.last_seen, seen.last_seen),
        score=max(known.score, seen.score),
        views=known.views + seen.views,
        passes=known.passes + 1,
    )
