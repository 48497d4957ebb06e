"""Follows each object from capture to capture, and confirms those that lie still and stand above the road."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from fod_ros.cells.highway_patrol.approach import Approach
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.odometer import Basis
from fod_ros.cells.highway_patrol.sighting import Sighting
from fod_ros.cells.highway_patrol.wheels import Pose
from fod_ros.core.types import Array

# How wrong the vehicle's own motion may be, for each metre: in its length, and in its turn, rad.
_SLIP = {Basis.ODOMETRY: (0.05, 0.002), Basis.GPS: (0.35, 0.008), Basis.GUESS: (0.8, 0.008)}
_MOST_DRIFT = {Basis.ODOMETRY: 0.3, Basis.GPS: 0.45, Basis.GUESS: 0.8}
_DRIFT_ERROR = 0.3
# The verdict waits for the views from this near, m, unless the object goes out of sight first.
_NEAR = 12.0
# One that does must be higher by this much for each metre beyond.
_HEIGHT_DOUBT = 0.004
_OUT_OF_SIGHT, _FORGOTTEN = 5.0, 30.0
_SAME_PLACE = 0.8


class Follower:
    def __init__(self, config: HighwayConfig, milepost_id: int | None) -> None:
        assert config.camera.mount
        self._rules, self._milepost_id = config.patrol, milepost_id
        self._eye, self._camera_height = complex(*config.camera.mount.xyz[:2]), config.camera.mount.xyz[2]
        self._approaches: list[Approach] = []
        self._numbers = count(1)

    @property
    def confirmed(self) -> list[Approach]:
        return [each for each in self._approaches if each.is_confirmed]

    def update(self, sightings: Sequence[Sighting], pose: Pose, basis: Basis, image: Array) -> None:
        self._approaches = [each for each in self._approaches if self._is_ahead(each, pose)]
        costs = np.array([[self._misfit(each, seen, pose, basis) for each in self._approaches] for seen in sightings])
        costs = costs.reshape(len(sightings), len(self._approaches))
        pairs = zip(*linear_sum_assignment(np.minimum(costs, 1)), strict=True)
        owners = {row: self._approaches[column] for row, column in pairs if costs[row, column] < 1}
        for row, seen in enumerate(sightings):
            if row not in owners:
                owners[row] = Approach(next(self._numbers), seen.stamp, seen, image)
                self._approaches.append(owners[row])
            owners[row].add(seen, pose, image)
        for each in self._approaches:
            if abs(each.last.ray) < _NEAR or pose.distance - each.views[-1][1].distance > _OUT_OF_SIGHT:
                self._judge(each, basis)

    def stand(self, basis: Basis) -> None:
        """No nearer view is coming."""
        for each in self._approaches:
            self._judge(each, basis)

    def _is_ahead(self, approach: Approach, pose: Pose) -> bool:
        seen, then = approach.views[-1]
        return (
            pose.inward(then.outward(seen.place)) - self._eye
        ).real > 0 and pose.distance < then.distance + _FORGOTTEN

    def _misfit(self, approach: Approach, seen: Sighting, pose: Pose, basis: Basis) -> float:
        """1 at the edge of what could be the same object."""
        last, then = approach.views[-1]
        if seen.class_id != last.class_id:
            return np.inf
        (slip, swerve), driven, distance = _SLIP[basis], pose.distance - then.distance, abs(seen.ray)
        miss = (pose.inward(then.outward(last.place)) - seen.place) * distance / seen.ray
        width = max(seen.width, last.width)
        along = 2.5 * np.hypot(seen.error, last.error) + slip * driven + width / 2
        # An error in range shows as one in bearing, once the vehicle has moved.
        parallax = (2.5 * last.error * driven / abs(last.ray) + slip * driven) * abs(seen.ray.imag) / distance
        across = 0.25 + width / 2 + swerve * driven * distance + parallax
        unlike = (
            0 if seen.cut or last.cut else np.log((seen.width + seen.rise + 0.15) / (last.width + last.rise + 0.15))
        )
        # Of two that fit, the one with more views is likelier to be real.
        return float((miss.real / along) ** 2 + (miss.imag / across) ** 2 + unlike**2 + 0.2 / len(approach.views))

    def _judge(self, approach: Approach, basis: Basis) -> None:
        rules = self._rules
        if approach.is_confirmed or len(approach.views) < rules.views or approach.score(rules.views) < rules.min_score:
            return
        drift, error = approach.drift()
        if abs(drift) > _MOST_DRIFT[basis] or error > _DRIFT_ERROR:
            return
        if approach.last.class_id != self._milepost_id:
            is_on_road = -rules.reach[1] <= approach.last.place.imag <= rules.reach[0]
            doubt = _HEIGHT_DOUBT * max(0.0, approach.gauged_from - _NEAR)
            if not is_on_road or approach.height(self._camera_height) < rules.min_height + doubt:
                return
        approach.is_confirmed = not any(_are_one(approach, other) for other in self.confirmed)


def _are_one(first: Approach, second: Approach) -> bool:
    """Two objects in one place would have shown as two boxes in the same frames."""
    (one, pose), (other, other_pose) = first.nearest, second.nearest
    apart = pose.inward(other_pose.outward(other.place)) - one.place
    together = {each.stamp for each, _ in first.views} & {each.stamp for each, _ in second.views}
    is_near = abs(apart.imag) < _SAME_PLACE and abs(apart.real) < _SAME_PLACE + 2 * (one.error + other.error)
    return one.class_id == other.class_id and is_near and len(together) < 2
