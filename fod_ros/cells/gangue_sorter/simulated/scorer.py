"""A run against the truth: what was ejected, where the pulses fell, and what a grey threshold would have done."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import cKDTree

from fod_ros.cells.gangue_sorter.simulated.bank import Bank
from fod_ros.cells.gangue_sorter.simulated.feed import Feed
from fod_ros.cells.gangue_sorter.tracker import Lumps
from fod_ros.core.plot import Plot
from fod_ros.core.types import Array, Tracks
from fod_ros.sim.scenario import Score

# The share of its footprint that a gate must cover to eject a lump of coal, and of gangue.
EJECTED_AT = np.array((0.2, 0.5))
ON_TARGET = 0.004
_GANGUE = 1
_AROUND = 9


class Scorer:
    """`origin` is the encoder's reading, in m, before the belt has moved. `class_ids` are the model's for ours."""

    def __init__(self, feed: Feed, bank: Bank, origin: float, class_ids: Array) -> None:
        self._feed, self._bank, self._origin, self._class_ids = feed, bank, origin, class_ids
        self._middles, self._sizes = (feed.low + feed.high) / 2, feed.high - feed.low
        self._lumps = cKDTree(self._middles)
        self._tracks: dict[int, tuple[float, float, int]] = {}
        self._open: set[int] = set()
        self._decisions: list[Any] = []
        self.greys = np.full(len(feed), np.nan)

    def tracked(self, tracks: Tracks) -> None:
        assert isinstance(tracks, Lumps)
        # A track that ends before it is final was a double, and led to nothing.
        for gone in self._open.difference(tracks.ids.tolist()):
            del self._tracks[gone]
        self._open = set(tracks.ids[~tracks.is_final].tolist())
        places = tracks.xyz[:, 0] + self._origin, tracks.xyz[:, 1], tracks.class_ids
        self._tracks.update(
            zip(tracks.ids.tolist(), zip(*(each.tolist() for each in places), strict=True), strict=True)
        )

    def decided(self, data: Any) -> None:
        self._decisions.append(data)

    def score(self, now: float, travel: float, late_pulses: int, fell: Array | None) -> Score:
        """`fell` is from physics, if that has the say: 1 for ejected, 0 for kept, and NaN for not yet."""
        feed, blasts = self._feed, self._bank.blasts(now)
        is_gangue, covers = feed.class_ids == _GANGUE, self._bank.covers(feed, blasts)
        counted = feed.low[:, 0] + travel > max(self._bank.config.distance) if fell is None else ~np.isnan(fell)
        ejected = covers >= EJECTED_AT[feed.class_ids] if fell is None else fell == 1
        tracks = np.array(list(self._tracks.values())).reshape(-1, 3)
        owners = self._owners(tracks[:, :2])
        called = np.full(len(feed), -1)
        called[owners[owners >= 0]] = tracks[owners >= 0, 2]
        is_right, gangue, coal = called == self._class_ids[feed.class_ids], counted & is_gangue, counted & ~is_gangue
        errors, timing = self._pulse_errors(blasts, tracks, owners)
        places = np.array([each["xy"] for each in self._decisions]).reshape(-1, 2)
        decided = self._owners(places + np.array((self._origin, 0)))
        recalls = [_share(is_right[some]) for some in (gangue, coal)]
        metrics = {
            "gangue_removed": _share(ejected[gangue], feed.masses[gangue]),
            "coal_lost": _share(ejected[coal], feed.masses[coal]),
            "gangue_removed_by_count": _share(ejected[gangue]),
            "coal_lost_by_count": _share(ejected[coal]),
            "grey_threshold_accuracy": best_threshold(self.greys, is_gangue),
            "class_accuracy": None if None in recalls else float(np.mean(np.array(recalls))),
            "lumps": int(counted.sum()),
            "decided_twice": int((np.bincount(decided[decided >= 0]) > 1).sum()),
            "late_lumps": sum(each["outcome"] == "late" for each in self._decisions),
            "pulses": len(blasts),
            "pulses_within_4mm": _share(np.append(np.abs(errors) <= ON_TARGET, np.zeros(late_pulses))),
            "pulses_on_time": _share(np.append(np.abs(timing) <= ON_TARGET, np.zeros(late_pulses))),
            "pulse_error_p99_m": float(np.percentile(np.abs(errors), 99)) if len(errors) else None,
        }
        repeats = sum(times > 1 for times in Counter(each["id"] for each in self._decisions).values())
        losses = {
            "gangue_not_seen": gangue & ~ejected & (called < 0),
            "gangue_taken_for_coal": gangue & ~ejected & (called >= 0) & ~is_right,
            "gangue_missed": gangue & ~ejected & is_right,
            "coal_taken_for_gangue": coal & ejected & (called >= 0) & ~is_right,
            "coal_hit_beside_gangue": coal & ejected & ((called < 0) | is_right),
        }
        points = np.column_stack((1000 * self._sizes.max(axis=1), covers))
        plot = Plot("Each lump", "Size, mm", "Share covered", {"gangue": points[gangue], "coal": points[coal]})
        violations = {**self._bank.violations(blasts), "track_decided_again": repeats}
        return Score(metrics, violations, {name: int(some.sum()) for name, some in losses.items()}, [plot])

    def _owners(self, places: Array) -> Array:
        """The lump that each place is the middle of, give or take half its size; or -1."""
        distances, nearest = self._lumps.query(places)
        return np.where(distances < self._sizes[nearest].min(axis=1) / 2, nearest, -1)

    def _pulse_errors(self, blasts: Array, tracks: Array, owners: Array) -> tuple[Array, Array]:
        """How much belt passed between where each pulse should have begun on its true lump, and where it did.

        That is the PLC's and the gate's error against the count, plus the error in the lump's tracked place. The
        second array has, for that, the median error of the lumps around it: the frames' timing, without one box's slip.
        """
        config, blasts = self._bank.config, blasts[~np.isnan(blasts[:, 3])]
        is_target = (owners >= 0) & (tracks[:, 2] == self._class_ids[_GANGUE])
        if not (len(blasts) and is_target.any()):
            return np.empty(0), np.empty(0)
        (begins, ends), gates = self._bank.stretches(blasts), blasts[:, 0].astype(int)
        middles = config.each("distance")[gates] - (begins + ends) / 2, config.right_edge + (gates + 0.5) * config.pitch
        misplaced, order = self._middles[owners, 0] - tracks[:, 0], np.flatnonzero(owners >= 0)
        order, shared = order[np.argsort(tracks[order, 0])], np.zeros(len(tracks))
        shared[order] = median_filter(misplaced[order], _AROUND)
        tracks, owners, aimed = tracks[is_target], owners[is_target], np.column_stack(middles)
        near = cKDTree(tracks[:, :2]).query(aimed, range(1, min(4, len(tracks)) + 1))[1]
        depth = np.linalg.norm((tracks[near, :2] - aimed[:, None]) / self._sizes[owners[near]], axis=2)
        chosen = near[np.arange(len(near)), depth.argmin(axis=1)]
        return begins - blasts[:, 3] + misplaced[is_target][chosen], begins - blasts[:, 3] + shared[is_target][chosen]


def best_threshold(greys: Array, is_gangue: Array) -> float | None:
    """The mean of the two classes' recalls at the best grey threshold, either way round. Chance is 0.5."""
    ranked = is_gangue[np.argsort(greys)[: int((~np.isnan(greys)).sum())]]
    if ranked.all() or not ranked.any():
        return None
    return float(0.5 + np.abs(np.cumsum(ranked) / ranked.sum() - np.cumsum(~ranked) / (~ranked).sum()).max() / 2)


def _share(hits: Array, weights: Array | None = None) -> float | None:
    return float(np.average(hits, weights=weights)) if len(hits) else None
