"""Lumps on a belt, followed in the belt's own frame, where they stand still. The cost is linear in their number."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import cKDTree

from fod_ros.core.config import TrackerConfig
from fod_ros.core.types import Array, Tracks

# A sighting may be off by this share of the lump's size, beyond tracker.gate, in its place and in its extent.
_SLACK = 0.2
# Two lumps cannot lie with one's middle this deep in the other's outline, so such tracks are of one lump.
_INSIDE = 0.75
# A lump is seen in at least this share of the images that hold it whole. A facet taken for one is not.
_SEEN = 0.3
# The last second or so of sightings says whether lumps are found again where the encoder puts them.
_MEMORY, _ENOUGH_SIGHTINGS, _LEAST_FOUND_AGAIN = 0.96, 40, 0.25


@dataclass(frozen=True)
class Lumps(Tracks):
    """As msg/Lumps.msg describes them. `xyz` is each one's middle."""

    extent: Array = field(default_factory=lambda: np.empty((0, 2)))
    agreement: Array = field(default_factory=lambda: np.empty(0))
    views: Array = field(default_factory=lambda: np.empty(0, np.int32))
    is_final: Array = field(default_factory=lambda: np.empty(0, bool))


@dataclass(frozen=True)
class Footprints:
    """One image's whole lumps. `shapes` has a row for each: x, y, z, and the extent along and across the belt.

    The image shows the belt between the two x of `view`, and the belt has moved by `spacing` since the last one.
    """

    stamp: int
    shapes: Array
    class_ids: Array
    weights: Array
    view: tuple[float, float]
    spacing: float


class LumpTracker:
    def __init__(self, config: TrackerConfig, frame_id: str, classes: int) -> None:
        self._config, self._frame_id, self._next_id = config, frame_id, 0
        self._row = np.dtype(
            [
                *((name, np.int64) for name in ("id", "views", "last_seen")),
                ("shape", float, 5),
                ("votes", float, (classes,)),
                ("is_final", bool),
            ]
        )
        self.clear()

    def clear(self) -> None:
        self._tracks, self._recent = np.zeros(0, self._row), np.zeros(2)

    @property
    def is_lost(self) -> bool:
        """Whether most sightings match no earlier one."""
        sightings, found_again = self._recent
        return bool(sightings > _ENOUGH_SIGHTINGS and found_again < _LEAST_FOUND_AGAIN * sightings)

    def update(self, seen: Footprints, gone: float) -> Lumps:
        """A track is final once its front is out of view, and ends once its back is past x = `gone`."""
        # Numbering starts from the time, so that a restarted localiser repeats no id.
        self._next_id = self._next_id or seen.stamp // 1000
        rows = self._match(seen)
        # No one image counts for much, or the first of a full belt would look like a fault.
        weight = min(1, _ENOUGH_SIGHTINGS / 8 / max(len(rows), 1))
        self._recent = _MEMORY * self._recent + weight * np.array((len(rows), (rows >= 0).sum()))
        fresh = np.zeros((rows < 0).sum(), self._row)
        fresh["id"], self._next_id = self._next_id + np.arange(len(fresh)), self._next_id + len(fresh)
        rows[rows < 0] = len(self._tracks) + np.arange(len(fresh))
        tracks = np.concatenate((self._tracks, fresh))
        tracks["votes"][rows, seen.class_ids] += seen.weights
        pull = seen.weights / tracks["votes"][rows].sum(axis=1)
        tracks["shape"][rows] += pull[:, None] * (seen.shapes - tracks["shape"][rows])
        tracks["views"][rows] += 1
        tracks["last_seen"][rows] = seen.stamp

        x, along = tracks["shape"][:, 0], tracks["shape"][:, 3]
        chances, leaves = (np.ptp(seen.view) - along) / seen.spacing, x + along / 2 > seen.view[1]
        is_confirmed = tracks["is_final"] | (
            tracks["views"] >= np.maximum(self._config.confirm_frames, _SEEN * chances)
        )
        kept = (x - along / 2 < gone) & (is_confirmed | ~leaves)
        kept[_doubles(tracks, kept & is_confirmed, leaves & ~tracks["is_final"])] = False
        tracks["is_final"] |= leaves
        self._tracks = tracks[kept]
        return self._published(seen.stamp, tracks[kept & is_confirmed])

    def _match(self, seen: Footprints) -> Array:
        """Each sighting's track, or -1. A track takes only the nearest of those that suit it."""
        rows, open_rows = np.full(len(seen.shapes), -1), np.flatnonzero(~self._tracks["is_final"])
        if not (len(rows) and len(open_rows)):
            return rows
        shapes, weights = self._tracks["shape"][open_rows], (1, 1, 0, 0.5, 0.5)
        distances, nearest = cKDTree(shapes * weights).query(seen.shapes * weights)
        suited = np.flatnonzero(distances < self._config.gate + _SLACK * seen.shapes[:, 3:].min(axis=1))
        suited = suited[np.argsort(distances[suited], kind="stable")]
        taken, firsts = np.unique(nearest[suited], return_index=True)
        rows[suited[firsts]] = open_rows[taken]
        return rows

    def _published(self, stamp: int, tracks: Array) -> Lumps:
        shapes, votes = tracks["shape"], tracks["votes"]
        size = shapes[:, 3:].max(axis=1)
        return Lumps(
            stamp,
            self._frame_id,
            tracks["id"],
            votes.argmax(axis=1),
            shapes[:, :3],
            _SLACK * size / 4 / np.sqrt(tracks["views"]),
            size,
            tracks["last_seen"],
            shapes[:, 3:],
            votes.max(axis=1) / votes.sum(axis=1),
            tracks["views"],
            tracks["is_final"],
        )


def _doubles(tracks: Array, counted: Array, closing: Array) -> list[int]:
    """Of the tracks that share a lump with one that is closing, all but the best attested. A final one always stays."""
    rows, losers = np.flatnonzero(counted), list[int]()
    if not len(closing := np.flatnonzero(counted & closing)):
        return losers
    shapes, evidence = tracks["shape"], np.where(tracks["is_final"], np.inf, tracks["votes"].sum(axis=1))
    near = cKDTree(shapes[rows, :2]).query_ball_point(shapes[closing, :2], _INSIDE * shapes[rows, 3:].max() / 2)
    firsts, seconds = np.repeat(closing, list(map(len, near))), rows[np.concatenate(near).astype(int)]
    halves = np.maximum(shapes[firsts, 3:], shapes[seconds, 3:]) / 2
    overlap = (np.hypot(*((shapes[firsts, :2] - shapes[seconds, :2]) / halves).T) < _INSIDE) & (firsts != seconds)
    for first, second in zip(firsts[overlap].tolist(), seconds[overlap].tolist(), strict=True):
        if first not in losers and second not in losers:
            losers.append(first if evidence[first] < evidence[second] else second)
    return losers
