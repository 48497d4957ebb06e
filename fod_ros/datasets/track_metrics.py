"""Tracks against the true objects: how far off they are, and whether each object keeps one identity."""

from collections import defaultdict

import numpy as np

from fod_ros.core.types import Array, Tracks


class TrackScorer:
    """A track is on the nearest true object, if it is within that object's width."""

    def __init__(self) -> None:
        # For each track: the sum of its squared errors, and the number of frames that it was published in.
        self._errors: defaultdict[int, Array] = defaultdict(lambda: np.zeros(2))
        self._owners: dict[int, int] = {}
        self._on_something: set[int] = set()
        self._duplicates: set[int] = set()
        self._switches = 0

    def add(self, tracks: Tracks, truth: Tracks) -> None:
        """For its error, every track is held against the nearest object however far, so a false one costs dearly."""
        distances, followers = np.linalg.norm(tracks.xyz[:, None] - truth.xyz, axis=2), defaultdict(list)
        for track_id, row in zip(tracks.ids.tolist(), distances, strict=True):
            self._errors[track_id] += (row.min() ** 2, 1) if len(row) else (0, 0)
            if len(row) and row.min() <= truth.size[row.argmin()]:
                followers[int(truth.ids[row.argmin()])].append(track_id)
                self._on_something.add(track_id)
        for true_id, ids in followers.items():
            if self._owners.setdefault(true_id, min(ids)) not in ids:
                self._owners[true_id] = min(ids)
                self._switches += 1
            self._duplicates.update(set(ids) - {self._owners[true_id]})

    @property
    def errors(self) -> Array:
        """The root mean squared error of each track."""
        return np.sqrt([total / frames for total, frames in self._errors.values() if frames])

    def metrics(self) -> dict[str, float | None]:
        errors = self.errors
        return {
            "position_rmse_m": float(np.sqrt(np.mean(errors**2))) if len(errors) else None,
            "tracked_objects": len(self._owners),
            "id_switches": self._switches,
            "duplicate_tracks": len(self._duplicates),
            "false_tracks": len(self._errors.keys() - self._on_something),
        }
