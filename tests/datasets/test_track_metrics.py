import numpy as np
import pytest

from fod_ros.core.types import Tracks
from fod_ros.datasets.track_metrics import TrackScorer


def at(places):
    xyz = np.array([(x, 0, 0) for x in places.values()], float)
    return Tracks(ids=np.array(list(places)), xyz=xyz, size=np.full(len(places), 0.1))


def test_switches_duplicates_and_false_tracks_are_counted_once_each():
    scorer, truth = TrackScorer(), at({70: 0, 71: 1})
    for tracks in ({1: 0.03, 2: 1}, {1: 0.03, 3: 1}, {1: 0.03, 3: 1, 4: 0, 5: 0.4}, {1: 0.03, 3: 1, 4: 0}):
        scorer.add(at(tracks), truth)
    expected = {"tracked_objects": 2, "id_switches": 1, "duplicate_tracks": 1, "false_tracks": 1}
    assert scorer.metrics() == {**expected, "position_rmse_m": pytest.approx(((0.03**2 + 0.4**2) / 5) ** 0.5)}
