"""Follows the conductor through both images, near where the wheels say it must be.

Each image is resampled across the conductor at stations along it, so that the conductor is a straight bar of one width.
It counts as seen at a station where both images show both of its edges, with its own colour between them.
"""

import cv2
import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.pair import Pair
from fod_ros.cells.line_clearer.readings import Conductor
from fod_ros.cells.line_clearer.sight import Trace, WheelLine
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

_STATIONS = 56
# Samples from the conductor's axis to its edge, and to the end of the search.
_RADIUS, _SEARCH = 2, 14
_THINNEST_PX = 1.6
# In levels, summed over the three colours.
_LEAST_EDGE, _STRONG_EDGE, _OTHER_COLOUR = 18, 80, 130
_FEWEST_SEEN = 14
# A conductor that seems to turn further than this from the wheels' line, in rad, means a knocked camera.
_MOST_TURN = 0.025
_LEAST_SIGMA = 0.001
_SUM = np.ones((1, 3), np.float32)


class Tracer:
    def __init__(self, config: LineConfig, pair: Pair) -> None:
        wheels, eye, camera = WheelLine(config), pair.pose[:3, 3], pair.camera
        self._step, self._lever = config.span.diameter / 2 / _RADIUS, eye[2] / pair.rig.baseline

        def axis(xs: Array) -> Array:
            return np.column_stack((xs, 0 * xs, [wheels.height(x) for x in xs]))

        reach = min(config.camera.max_range, pair.rig.focal * config.span.diameter / _THINNEST_PX)
        ahead = np.geomspace(0.1, max(reach, 0.2), 200)
        pixels, disparities = pair.project(axis(eye[0] + ahead))
        shown = ((pixels > 2) & (pixels < (camera.width - 3, camera.height - 3))).all(axis=1) & (
            pixels[:, 0] > disparities
        )
        if not shown.any() or eye[0] + ahead[shown][0] > config.cutter.stance - config.cutter.sweep:
            raise InputError("The conductor is not in both pictures where the tool works. Check camera.mount.")
        self.stations: Array = eye[0] + np.geomspace(ahead[shown][0], ahead[shown][-1], _STATIONS)
        self._arms = self.stations - wheels.axle
        across = np.arange(-_SEARCH, _SEARCH + 1)[:, None] * (0, self._step, 0)
        pixels, disparities = pair.project((axis(self.stations)[:, None] + across).reshape(-1, 3))
        both = pixels, pixels - disparities[:, None] * (1, 0)
        self._maps = [each.reshape(_STATIONS, -1, 2).astype(np.float32) for each in both]
        # The straight lines from the front wheel that are tried, as a column at each station.
        self._middle = _SEARCH - _RADIUS - 1
        self._turns = np.linspace(-1, 1, 4 * self._middle - 3) * (self._middle - 1) * self._step / self._arms[-1]
        self._columns = self._middle + np.rint(self._turns[:, None] * self._arms / self._step).astype(int)

    @property
    def outline(self) -> tuple[Array, Array, Array]:
        """In the left image, rising rows, and the conductor's middle and half width at each."""
        pixels = self._maps[0][::-1]
        middles = pixels[:, _SEARCH, 0]
        return pixels[:, _SEARCH, 1], middles, np.abs(pixels[:, _SEARCH + _RADIUS, 0] - middles)

    def trace(self, left: Array, right: Array, boxes: Array) -> Trace:
        """Against an object of its own colour the conductor has no edges, so what is unseen inside a box is moot."""
        (seen_left, offsets_left), (seen_right, offsets_right) = map(self._follow, (left, right), self._maps)
        seen = seen_left & seen_right
        conductor = self._fit(offsets_left[seen], offsets_right[seen], self._arms[seen])
        if conductor is None:
            return Trace(self.stations, np.full(_STATIONS, -1), Conductor())
        pixels = self._maps[0][:, _SEARCH, None]
        moot = np.any(np.all((pixels > boxes[:, :2] - 2) & (pixels < boxes[:, 2:] + 2), axis=2), axis=1)
        return Trace(self.stations, np.where(seen, 1, moot - 1), conductor)

    def _follow(self, image: Array, pixels: Array) -> tuple[Array, Array]:
        """Whether the conductor shows at each station, and how far to the left of the wheels' line."""
        bar = cv2.remap(image, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        bar = bar.astype(np.float32)
        edges = cv2.transform(np.abs(bar[:, 2:] - bar[:, :-2]), _SUM)
        pairs, rows = np.minimum(edges[:, : -2 * _RADIUS], edges[:, 2 * _RADIUS :]), np.arange(_STATIONS)
        line = self._columns[np.minimum(pairs, _STRONG_EDGE)[rows, self._columns].sum(axis=1).argmax()]
        near = line[:, None] + (-1, 0, 1)
        strengths, colours = pairs[rows[:, None], near], bar[rows, line + _RADIUS + 1]
        own_colour = np.sort(colours, axis=0)[_STATIONS // 2]
        seen = (strengths.max(axis=1) > _LEAST_EDGE) & (np.abs(colours - own_colour).sum(axis=1) < _OTHER_COLOUR)
        weights = strengths**2 + 1e-6
        return seen, ((near * weights).sum(axis=1) / weights.sum(axis=1) - self._middle) * self._step

    def _fit(self, left: Array, right: Array, arms: Array) -> Conductor | None:
        """A conductor that is higher is nearer along each ray, so its two images are further apart."""
        if len(arms) < _FEWEST_SEEN:
            return None
        sideways, upwards, weight = (left + right) / 2, (right - left) * self._lever, float(arms @ arms)
        turn_left, turn_up = float(sideways @ arms) / weight, float(upwards @ arms) / weight
        scatter = float(np.sqrt(np.mean((upwards - turn_up * arms) ** 2) / weight))
        if max(abs(turn_left), abs(turn_up)) > _MOST_TURN:
            return None
        return Conductor(turn_left, turn_up, float(np.hypot(scatter, _LEAST_SIGMA)))
