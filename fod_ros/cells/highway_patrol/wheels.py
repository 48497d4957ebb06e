"""Where the odometry put the vehicle at a given time, on the plane. Places are complex: x + y * 1j."""

import cmath
from bisect import bisect_left
from dataclasses import dataclass

from fod_ros.core.machine import Odometry
from fod_ros.core.types import SECOND

HISTORY = 30 * SECOND
_LONGEST_GAP = SECOND
_EXTRAPOLATED = SECOND // 4
_STANDING = 0.02


@dataclass(frozen=True)
class Pose:
    """`heading` has length 1. Poses of different epochs have a gap or a jump between them, and cannot be compared."""

    place: complex = 0j
    heading: complex = 1 + 0j
    distance: float = 0.0
    epoch: int = 0

    def outward(self, point: complex) -> complex:
        return self.place + point * self.heading

    def inward(self, point: complex) -> complex:
        return (point - self.place) / self.heading


class Wheels:
    def __init__(self) -> None:
        self.latest: Odometry | None = None
        self.distance = 0.0
        self._stamps: list[int] = []
        self._poses: list[Pose] = []
        self._epoch = 0

    def hear(self, reading: Odometry) -> None:
        last, (ahead, _, _, place) = self.latest, reading.pose[0] + 1j * reading.pose[1]
        if last and -SECOND < reading.stamp - last.stamp <= 0:
            return
        if last and 0 < (gap := reading.stamp - last.stamp) <= _LONGEST_GAP:
            step, speed = abs(place - self._poses[-1].place), max(abs(reading.speed), abs(last.speed))
            is_continuous = step <= 1 + 2 * speed * gap / SECOND
            # A standing vehicle's pose may still jitter.
            self.distance += float(step) * (is_continuous and speed > _STANDING)
        else:
            is_continuous = False
        if not is_continuous:
            self._stamps, self._poses, self._epoch = [], [], self._epoch + 1
        self.latest = reading
        self._stamps.append(reading.stamp)
        self._poses.append(Pose(complex(place), cmath.rect(1, cmath.phase(ahead)), self.distance, self._epoch))
        if self._stamps[0] < reading.stamp - 2 * HISTORY:
            expired = bisect_left(self._stamps, reading.stamp - HISTORY)
            del self._stamps[:expired], self._poses[:expired]

    def at(self, stamp: int) -> Pose | None:
        stamps = self._stamps
        if not self.latest or not stamps[0] - _EXTRAPOLATED <= stamp <= stamps[-1] + _EXTRAPOLATED:
            return None
        after = bisect_left(stamps, stamp)
        if after in (0, len(stamps)):
            end = -bool(after)
            pose, seconds, speed = self._poses[end], (stamp - stamps[end]) / SECOND, self.latest.speed
            speed *= abs(speed) > _STANDING
            return Pose(pose.outward(speed * seconds), pose.heading, pose.distance + abs(speed) * seconds, pose.epoch)
        first, second = self._poses[after - 1 : after + 1]
        share = (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        return Pose(
            first.place + share * (second.place - first.place),
            first.heading * (second.heading / first.heading) ** share,
            first.distance + share * (second.distance - first.distance),
            first.epoch,
        )
