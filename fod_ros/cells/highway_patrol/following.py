"""Follows each object from capture to capture, and confirms those that lie still and stand above the road."""

from collections import deque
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
_MOST_DRIFT = {Basis.ODOMETRY: 0.35, Basis.GPS: 0.55, Basis.GUESS: 0.85}
# The verdict waits for the nearest views. Only an object that is this near, m, and this many times the least height is
# confirmed while it is still in sight, if no more than this share of its views found it flat.
_NEAR, _PLAINLY, _DISSENT = 12.0, 3.0, 0.25
# A height that was gauged from farther off must be greater by this much for each metre.
_HEIGHT_DOUBT = 0.004
_FORGOTTEN = 30.0
# Views from farther off help to follow an object, and do not count towards confirming it.
_COUNTED = 28.0
_SAME_PLACE, _TOLD_APART = 0.8, 20.0


class Follower:
    def __init__(self, config: HighwayConfig, milepost_id: int | None) -> None:
        assert config.camera.mount
        self._rules, self._milepost_id = config.patrol, milepost_id
        self._eye, self._camera_height = complex(*config.camera.mount.xyz[:2]), config.camera.mount.xyz[2]
        self._approaches: list[Approach] = []
        self._lately_confirmed: deque[Approach] = deque(maxlen=32)
        self._numbers = count(1)

    @property
    def confirmed(self) -> list[Approach]:
        return [each for each in self._approaches if each.is_confirmed]

    def update(self, sightings: Sequence[Sighting], pose: Pose, basis: Basis, image: Array) -> None:
        self._approaches = [each for each in self._approaches if not each.is_behind]
        for each in self._approaches:
            each.is_behind = not self._is_ahead(each, pose)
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
            if each.is_behind:
                self._judge(each, basis)
            elif abs(each.last.ray) < _NEAR and each.share_lower_than(self._rules.min_height) <= _DISSENT:
                self._judge(each, basis, _PLAINLY)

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
        # Of two that fit, the one with more views and later ones is likelier, though the other has the wider gate.
        weakness = 0.2 / len(approach.views) + 0.03 * min(driven, 12)
        return float((miss.real / along) ** 2 + (miss.imag / across) ** 2 + unlike**2 + weakness)

    def _judge(self, approach: Approach, basis: Basis, margin: float = 1.0) -> None:
        rules = self._rules
        views = sum(abs(each.ray) < _COUNTED for each, _ in approach.views)
        if approach.is_confirmed or views < rules.views or approach.score(rules.views) < rules.min_score:
            return
        drift, error = approach.drift()
        if abs(drift) + error > _MOST_DRIFT[basis]:
            return
        if approach.last.class_id != self._milepost_id:
            is_on_road = -rules.reach[1] <= approach.last.place.imag <= rules.reach[0]
            doubt = _HEIGHT_DOUBT * max(0.0, approach.gauged_from - _NEAR)
            if not is_on_road or approach.height(self._camera_height) < margin * rules.min_height + doubt:
                return
        if not any(_are_one(approach, other) for other in self._lately_confirmed):
            approach.is_confirmed = True
            self._lately_confirmed.append(approach)


def _are_one(first: Approach, second: Approach) -> bool:
    """Two objects in one place would have shown as two boxes in the same frames."""
    (one, pose), (other, other_pose) = first.nearest, second.nearest
    apart = pose.inward(other_pose.outward(other.place)) - one.place
    near = [{each.stamp for each, _ in approach.views if abs(each.ray) < _TOLD_APART} for approach in (first, second)]
    doubt = 3 * (one.error + other.error) + max(abs(one.ray), abs(other.ray)) / 20
    is_near = abs(apart.imag) < _SAME_PLACE and abs(apart.real) < _SAME_PLACE + doubt
    return one.class_id == other.class_id and is_near and len(near[0] & near[1]) < 2
