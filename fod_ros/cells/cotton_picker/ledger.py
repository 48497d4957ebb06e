"""What has been tried where. Bolls are known by place, since a track can be lost and found under a new id."""

import numpy as np
from scipy.spatial.distance import cdist

from fod_ros.core.types import Array

TRIES = 2
_REMEMBERED = 500


class Ledger:
    def __init__(self, same_boll: float) -> None:
        self._same_boll = same_boll
        self._places = np.empty((0, 3))
        self._ids = np.empty(0, np.int64)
        self._tries = np.empty(0, np.int64)

    def tries(self, ids: Array, places: Array) -> Array:
        """How many of its tries each boll has used."""
        apart = cdist(places, self._places)
        # Ids start again when the localiser does, so an id alone counts only nearby.
        same = (apart < self._same_boll) | ((ids[:, None] == self._ids) & (apart < 3 * self._same_boll))
        return np.asarray(same @ self._tries)

    def spend(self, track_id: int, place: Array, tries: int) -> None:
        self._places = np.vstack((self._places, place))[-_REMEMBERED:]
        self._ids = np.append(self._ids, track_id)[-_REMEMBERED:]
        self._tries = np.append(self._tries, tries)[-_REMEMBERED:]
