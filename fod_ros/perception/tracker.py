"""Tracks of objects that stand still in some frame, kept in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from fod_ros.core.config import TrackerConfig
from fod_ros.core.types import SECOND, Array, Tracks, nanoseconds

# A track's variance grows by this much a second, in m², so that it follows an object that is nudged.
_DRIFT = 1e-7
# Successive sightings share most of their error, so averaging shrinks it only this far.
_SHARED_ERROR = 0.8
_UNCONFIRMED_PATIENCE = SECOND // 4
_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("class_id", np.int64),
        ("centre", float, 3),
        ("facing", float, 3),
        ("size", float),
        ("variance", float),
        ("best_sigma", float),
        ("sightings", np.int64),
        ("last_seen", np.int64),
        ("unseen", np.int64),
    ]
)


@dataclass(frozen=True)
class Sightings:
    """One image's objects, in the tracker's frame. `facing` points back along the camera's axis.

    Centres are tracked rather than surfaces, since the nearest point of a surface moves with the camera.
    """

    stamp: int
    centres: Array
    sigma: Array
    size: Array
    class_ids: Array
    facing: Array


class Tracker:
    def __init__(self, config: TrackerConfig, frame_id: str) -> None:
        self._config = config
        self._frame_id = frame_id
        self._tracks = np.zeros(0, _TRACK)
        self._next_id = 1
        self._stamp: int | None = None

    def clear(self) -> None:
        self._tracks, self._stamp = self._tracks[:0], None

    def update(self, seen: Sightings, in_plain_view: Callable[[Array, Array], Array]) -> Tracks:
        """Call for every image, with or without objects. `in_plain_view` is given centres and sizes."""
        elapsed = 0 if self._stamp is None else seen.stamp - self._stamp
        self._stamp = seen.stamp
        tracks = self._tracks
        tracks["variance"] += _DRIFT * elapsed / SECOND
        tracks["unseen"] += elapsed * in_plain_view(tracks["centre"], tracks["size"])

        distances = cdist(tracks["centre"], seen.centres)
        distances[tracks["class_id"][:, None] != seen.class_ids] += self._config.gate / 2
        rows, columns = linear_sum_assignment(distances.clip(max=self._config.gate))
        matched = distances[rows, columns] < self._config.gate
        self._absorb(rows[matched], seen, columns[matched])
        fresh = (distances.min(axis=0, initial=np.inf) >= self._config.gate) & (seen.sigma <= self._config.max_sigma)
        self._tracks = np.concatenate((tracks[self._survivors(seen.stamp)], self._begin(seen, np.flatnonzero(fresh))))

        shown = self._tracks[self._tracks["sightings"] >= self._config.confirm_frames]
        return Tracks(
            seen.stamp,
            self._frame_id,
            ids=shown["id"],
            class_ids=shown["class_id"],
            xyz=shown["centre"] + shown["facing"] * shown["size"][:, None] / 2,
            # As the message holds them, so that a controller gets the same numbers live, simulated and replayed.
            sigma=np.sqrt(shown["variance"] + (_SHARED_ERROR * shown["best_sigma"]) ** 2).astype(np.float32),
            size=shown["size"].astype(np.float32),
            last_seen=shown["last_seen"],
        )

    def _absorb(self, rows: Array, seen: Sightings, columns: Array) -> None:
        tracks, sigma = self._tracks[rows], seen.sigma[columns]
        tracks["best_sigma"] = np.minimum(tracks["best_sigma"], sigma)
        # A poor view is biased rather than noisy, so many of them must not outweigh one good one.
        gain = tracks["variance"] / (tracks["variance"] + sigma**4 / tracks["best_sigma"] ** 2)
        tracks["centre"] += gain[:, None] * (seen.centres[columns] - tracks["centre"])
        tracks["size"] += gain * (seen.size[columns] - tracks["size"])
        tracks["variance"] *= 1 - gain
        tracks["sightings"] += (sigma <= self._config.max_sigma) & (tracks["class_id"] == seen.class_ids[columns])
        tracks["facing"], tracks["last_seen"], tracks["unseen"] = seen.facing, seen.stamp, 0
        self._tracks[rows] = tracks

    def _survivors(self, now: int) -> Array:
        tracks, config = self._tracks, self._config
        confirmed = tracks["sightings"] >= config.confirm_frames
        patience = np.where(confirmed, nanoseconds(config.memory), _UNCONFIRMED_PATIENCE)
        alive = (now - tracks["last_seen"] <= patience) & (tracks["unseen"] <= nanoseconds(config.max_unseen))
        # Two tracks that have drifted together are one object. Rows are oldest first, and the oldest stays.
        twins = np.triu(cdist(tracks["centre"], tracks["centre"]) < config.gate * 0.8, k=1) & alive[:, None]
        return np.asarray(alive & ~twins.any(axis=0))

    def _begin(self, seen: Sightings, columns: Array) -> Array:
        tracks = np.zeros(len(columns), _TRACK)
        tracks["id"] = self._next_id + np.arange(len(columns))
        self._next_id += len(columns)
        tracks["class_id"], tracks["centre"], tracks["size"] = (
            seen.class_ids[columns],
            seen.centres[columns],
            seen.size[columns],
        )
        tracks["variance"], tracks["best_sigma"] = seen.sigma[columns] ** 2, seen.sigma[columns]
        tracks["facing"], tracks["sightings"], tracks["last_seen"] = seen.facing, 1, seen.stamp
        return tracks
