"""Scores a simulated run against the truth."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist

from fod_ros.cells.cotton_picker.config import CottonConfig
from fod_ros.cells.cotton_picker.row import Bolls
from fod_ros.core.plot import Plot
from fod_ros.core.types import Array, Tracks
from fod_ros.datasets.track_metrics import TrackScorer
from fod_ros.sim.actuators import Platform
from fod_ros.sim.scenario import Score

_HALF_VISIBLE = 0.5
_ON_THE_BOLL = 0.05
_WELL_PLACED = 0.01
_SPEED_SAMPLES_APART = 0.2


class Scorer:
    def __init__(self, bolls: Bolls, config: CottonConfig) -> None:
        self._bolls, self._config = bolls, config
        count = len(bolls.radii)
        self.picked = np.zeros(count, bool)
        self._most_visible = np.zeros(count)
        self._came_in_reach = np.zeros(count, bool)
        self._latest_error = np.full(count, np.inf)
        ids, self._tracks = np.flatnonzero(bolls.is_open), TrackScorer()
        none = np.zeros_like(ids)
        self.objects = Tracks(0, config.frames.fixed, ids, none, bolls.surfaces[ids], none, 2 * bolls.radii[ids], none)
        self._violations = Counter(dict.fromkeys(("platform_speed", "double_pick", "green_pick"), 0))
        self._speeding = False
        self._seconds = self._x = 0.0
        self._speeds = [(0.0, 0.0)]

    def sucked(self, index: int) -> bool:
        """The nozzle was held to this boll's place. True if a boll was there to take."""
        was_there = not self.picked[index]
        self._violations["double_pick"] += not was_there
        self._violations["green_pick"] += not self._bolls.is_open[index]
        self.picked[index] = True
        return was_there

    def drove(self, seconds: float, platform: Platform) -> None:
        self._seconds, self._x = self._seconds + seconds, platform.x
        speeding = abs(platform.wanted) > self._config.platform.max_speed
        self._violations["platform_speed"] += speeding and not self._speeding
        self._speeding = speeding
        if self._seconds - self._speeds[-1][0] >= _SPEED_SAMPLES_APART:
            self._speeds.append((self._seconds, platform.speed))

    def saw(self, visible_shares: Array) -> None:
        self._most_visible = np.maximum(self._most_visible, visible_shares)
        self._came_in_reach |= self._config.picker.workspace.holds(self._bolls.surfaces - (self._x, 0, 0))

    def tracked(self, tracks: Tracks) -> None:
        self._tracks.add(tracks, self.objects)
        nearest = cdist(tracks.xyz, self.objects.xyz).min(axis=0, initial=np.inf)
        has_track = nearest < _ON_THE_BOLL
        self._latest_error[np.flatnonzero(self._bolls.is_open)[has_track]] = nearest[has_track]

    def score(self, seconds: float, arm_violations: Mapping[str, int]) -> Score:
        is_open = self._bolls.is_open
        shown = is_open & (self._most_visible >= _HALF_VISIBLE)
        eligible, picked = shown & self._came_in_reach, self.picked & is_open
        left, tracked = is_open & ~picked, np.isfinite(self._latest_error)
        fates = {
            "picked": picked,
            "never half visible": left & ~shown,
            "out of reach": left & shown & ~eligible,
            "not seen": left & eligible & ~tracked,
            "badly placed": left & eligible & tracked & (self._latest_error > _WELL_PLACED),
            "missed": left & eligible & (self._latest_error <= _WELL_PLACED),
        }
        squared = self._tracks.errors**2
        metrics = {
            "picked_share": float(picked[eligible].mean()) if eligible.any() else None,
            "seconds_per_boll": seconds / int(picked.sum()) if picked.any() else None,
            "position_rmse_m": self._tracks.metrics()["position_rmse_m"],
            "open_bolls": int(is_open.sum()),
            "eligible_bolls": int(eligible.sum()),
            "picked_bolls": int(picked.sum()),
            "tracks": len(squared),
            "seconds": seconds,
            "distance_m": self._x,
        }
        losses = {fate.replace(" ", "_"): int(members.sum()) for fate, members in fates.items() if fate != "picked"}
        return Score(metrics, {**arm_violations, **self._violations}, losses, self._plots(fates, np.sqrt(squared)))

    def _plots(self, fates: Mapping[str, Array], errors: Array) -> list[Plot]:
        places = {fate: self._bolls.surfaces[members, :2] for fate, members in fates.items() if members.any()}
        spread = np.column_stack((np.sort(errors) * 1000, np.arange(1, len(errors) + 1) / max(len(errors), 1)))
        return [
            Plot("What became of each open boll", "along the row, m", "across the row, m", places),
            Plot("Platform speed", "time, s", "m/s", {"speed": np.array(self._speeds)}, lines=True),
            Plot(
                "Position error of the tracks", "error, mm", "share of tracks within it", {"tracks": spread}, lines=True
            ),
        ]
