"""Scores a simulated patrol against the truth.

Which object a record is of is judged from where it lay beside the vehicle, so that neither the GPS error nor the
record's own radius has a say in it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fod_ros.cells.highway_patrol.ledger import LEDGER_EVENTS, Find, Ledger
from fod_ros.cells.highway_patrol.matching import match
from fod_ros.cells.highway_patrol.road import LEAD_IN
from fod_ros.cells.highway_patrol.scenery import DECOYS, Highway, Thing
from fod_ros.core.events import Event
from fod_ros.core.geodesy import Position, displacement
from fod_ros.core.plot import Plot
from fod_ros.core.types import SECOND, Array
from fod_ros.sim.scenario import Score

# A record is of an object if it lies this near, m, plus half the object's size: along the road, and across it.
_ON_THE_OBJECT = (2.0, 0.6)
_SMALL = 0.3
_STOOD = (SECOND, 0.02)


class Scorer:
    def __init__(self, highway: Highway, position_of: Callable[[Array], Position]) -> None:
        self._highway, self._position_of = highway, position_of
        self.ledger = Ledger()
        self.captures: list[int] = []
        self._stamps = [0]
        self._poses = [(complex(*highway.scene.start[:2, 3]), complex(*highway.scene.start[:2, 0]))]

    def drove(self, now: int, pose: Array) -> None:
        self._stamps.append(now)
        self._poses.append((complex(*pose[:2, 3]), complex(*pose[:2, 0])))

    def noted(self, event: Event) -> None:
        if event.name in LEDGER_EVENTS:
            self.ledger.remember(event.name, event.data)

    def score(self, seconds: float, along: float) -> Score:
        """Of the objects up to `along`, where the vehicle was when the last record could have been made."""
        highway, records = self._highway, list(self.ledger.finds.values())
        things = highway.objects + highway.mileposts
        misfits = self._misfits(records, things)
        misfits[np.not_equal.outer([r.is_milepost for r in records], [t.class_id == 1 for t in things])] = np.inf
        matching = match(misfits)
        objects, posts = ([n for n, t in enumerate(things) if t.along <= along and t.class_id == k] for k in (0, 1))
        found = [(things[n], records[matching.pairs[n]]) for n in objects if n in matching.pairs]
        missed = [things[n] for n in objects if n not in matching.pairs]
        placed = [(self._error(thing, record), record.radius_m or 0) for thing, record in found if record.position]
        errors, radii = np.array(placed).reshape(-1, 2).T
        patrolled_km = (min(along, highway.road.end) - LEAD_IN) / 1000
        steps = np.abs(np.diff(self._vehicle_at(self.captures)[0]))
        metrics = {
            "found_share": _ratio(len(found), len(objects)),
            "false_per_km": _ratio(len(matching.false), patrolled_km),
            "duplicate_share": _ratio(len(matching.duplicates), len(matching.pairs)),
            "within_radius_share": _ratio((errors <= radii).sum(), len(found)),
            "median_radius_m": float(np.median(radii)) if placed else None,
            "median_error_m": float(np.median(errors)) if placed else None,
            "offset_rmse_m": _ratio(math.hypot(*(r.offset_m - t.left for t, r in found)), len(found) ** 0.5),
            "milepost_share": _ratio(sum(n in matching.pairs for n in posts), len(posts)),
            "objects": len(objects),
            "found": len(found),
            "records": len(records),
            "false_records": len(matching.false),
            "duplicates": len(matching.duplicates),
            "unplaced": len(found) - len(placed),
            "captures": len(self.captures),
            "capture_spacing_m": _ratio(steps.sum(), len(steps)),
            "distance_m": float(np.abs(np.diff([place for place, _ in self._poses])).sum()),
            "seconds": seconds,
        }
        on_decoys = self._misfits([records[row] for row in matching.false], highway.decoys) <= 1
        causes = [highway.decoys[row.argmax()].kind if row.any() else "other" for row in on_decoys]
        losses = {
            "missed_small": sum(each.size < _SMALL for each in missed),
            "missed_large": sum(each.size >= _SMALL for each in missed),
            **{f"false_on_{cause}": causes.count(cause) for cause in (*DECOYS, "other")},
        }
        violations = {"capture_while_standing": self._standing_captures()}
        return Score(metrics, violations, losses, _plots([thing for thing, _ in found], missed, errors, radii))

    def _vehicle_at(self, stamps: Sequence[int]) -> tuple[Array, Array]:
        places, headings = (np.interp(stamps, self._stamps, column) for column in np.array(self._poses).T)
        return places, headings / np.abs(headings)

    def _misfits(self, records: Sequence[Find], things: Sequence[Thing]) -> Array:
        places, headings = self._vehicle_at([each.placed_at for each in records])
        beside = (np.array([complex(*each.centre[:2]) for each in things]) - places[:, None]) / headings[:, None]
        misses = beside - np.array([complex(each.ahead_m, each.offset_m) for each in records])[:, None]
        halves = np.array([each.size / 2 for each in things])
        return np.asarray(
            np.hypot(misses.real / (_ON_THE_OBJECT[0] + halves), misses.imag / (_ON_THE_OBJECT[1] + halves))
        )

    def _error(self, thing: Thing, record: Find) -> float:
        assert record.position
        return abs(displacement(self._position_of(thing.centre), record.position))

    def _standing_captures(self) -> int:
        earlier = self._vehicle_at([stamp - _STOOD[0] for stamp in self.captures])[0]
        return int((np.abs(self._vehicle_at(self.captures)[0] - earlier) < _STOOD[1]).sum())


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def _plots(found: list[Thing], missed: list[Thing], errors: Array, radii: Array) -> list[Plot]:
    fates = {name: some for name, some in (("found", found), ("missed", missed)) if some}
    places = {name: np.array([(each.along, each.left) for each in some]) for name, some in fates.items()}
    order = np.arange(len(errors))
    placing = {"error": np.column_stack((order, errors)), "stated radius": np.column_stack((order, radii))}
    return [
        Plot("What became of each object", "along the road, m", "left of the lane's middle, m", places),
        Plot("Position error", "object, in the order passed", "m", placing),
    ]
