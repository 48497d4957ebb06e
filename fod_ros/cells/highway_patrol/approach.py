"""One object as the vehicle approaches it, and what its views add up to."""

from dataclasses import dataclass, field

import numpy as np

from fod_ros.cells.highway_patrol.sighting import Sighting
from fod_ros.cells.highway_patrol.wheels import Pose
from fod_ros.core.types import Array

_MOST_VIEWS = 100
_BOX_ERROR_RAD = 0.001
_LEAST_HEIGHTS = 2
# A vehicle that passes through a box lends it height. So where this share of the views is flat, its growth must agree.
_FLAT, _DISPUTED = 0.015, 0.4
_RECENT, _LEAST_RECENT = 11.0, 5


@dataclass
class Approach:
    """Each view is a sighting and the vehicle's pose then. `image` is the frame of `best`."""

    number: int
    first_seen: int
    best: Sighting
    image: Array
    views: list[tuple[Sighting, Pose]] = field(default_factory=list)
    is_confirmed: bool = False
    is_behind: bool = False
    photos: dict[str, bytes] | None = None

    def add(self, sighting: Sighting, pose: Pose, image: Array) -> None:
        self.views = [*self.views[-_MOST_VIEWS:], (sighting, pose)]
        if _clarity(sighting) > _clarity(self.best):
            self.best, self.image, self.photos = sighting, image, None

    @property
    def last(self) -> Sighting:
        return self.views[-1][0]

    @property
    def nearest(self) -> tuple[Sighting, Pose]:
        """The view that places it best."""
        return min(self.views, key=lambda view: (view[0].cut, view[0].error))

    @property
    def gauged_from(self) -> float:
        """The least distance of the views that its height rests on."""
        measured = [each for each, _ in self.views if each.height is not None]
        return min(abs(each.ray) for each in (measured if len(measured) >= _LEAST_HEIGHTS else self._whole()))

    def score(self, views: int) -> float:
        return float(np.mean(sorted(sighting.score for sighting, _ in self.views)[-views:]))

    def width(self) -> float:
        return float(np.median([each.width for each in self._whole()[-3:]]))

    def drift(self) -> tuple[float, float]:
        """How far it moves for each metre that the vehicle drives, and the error of that. Traffic gives about 1."""
        latest = self.views[-1][1]
        # Distant views may be of some other object, which lay in line with this one.
        count = max(_LEAST_RECENT, sum(latest.distance - pose.distance <= _RECENT for _, pose in self.views))
        views, heading = self.views[-count:], latest.heading
        driven = np.array([(pose.place / heading).real for _, pose in views])
        ahead = np.array([(pose.outward(sighting.place) / heading).real for sighting, pose in views])
        return _slope(driven, ahead, np.array([sighting.error for sighting, _ in views]))

    def height(self, camera_height: float) -> float:
        """By stereo, where near views count most; failing that, by how its box has grown."""
        measured = sorted((each.height, abs(each.ray) ** -3) for each, _ in self.views if each.height is not None)
        if len(measured) < _LEAST_HEIGHTS:
            return self._height_by_growth(camera_height)
        heights, weights = np.array(measured).T
        # However near, one view alone is not believed.
        height = float(min(heights[np.searchsorted(weights.cumsum(), weights.sum() / 2)], heights[-2]))
        is_disputed = self.share_lower_than(_FLAT) > _DISPUTED
        return min(height, self._height_by_growth(camera_height)) if is_disputed else height

    def share_lower_than(self, height: float) -> float:
        """Of the views in which stereo measured it."""
        measured = [each.height for each, _ in self.views if each.height is not None]
        return sum(each < height for each in measured) / max(len(measured), 1)

    def _height_by_growth(self, camera_height: float) -> float:
        """The road that a box covers is as long from any distance if its thing is flat, and longer from afar if not."""
        whole = self._whole()
        ranges = np.array([each.ray.real for each in whole])
        rises = (np.array([each.rise for each in whole]) - _BOX_ERROR_RAD * ranges).clip(0, 0.8 * camera_height)
        covered = ranges * rises / (camera_height - rises)
        slope, error = _slope(ranges, covered, _BOX_ERROR_RAD * (ranges + covered) ** 2 / camera_height)
        least = max(0.0, slope - error)
        return float(min(camera_height * least / (1 + least), rises[-1]))

    def _whole(self) -> list[Sighting]:
        return [each for each, _ in self.views if not each.cut] or [self.last]


def _clarity(sighting: Sighting) -> float:
    return sighting.score / abs(sighting.ray) * (0.3 if sighting.cut else 1)


def _slope(x: Array, y: Array, errors: Array) -> tuple[float, float]:
    """By weighted least squares, with its standard error."""
    weights = errors**-2.0
    centred = x - np.average(x, weights=weights)
    spread = float(weights @ centred**2)
    return (float(weights @ (centred * y)) / spread, spread**-0.5) if spread > 1e-9 else (0.0, np.inf)
