"""A camera's place over a belt, the encoder's scale and the camera's time offset, from a board that rides the belt."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from transforms3d.euler import mat2euler

from fod_ros.calibration.board import Board, Sighting
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import apply, from_rpy, invert, pose_matrix
from fod_ros.core.types import SECOND, Array
from fod_ros.wire import incoming
from fod_ros.wire.images import decode_colour
from fod_ros.wire.ranging import Calibration

STANDING_VIEWS = 5
_LEAST_MOVING_VIEWS, _MOST_VIEWS = 5, 400
_LEAST_TRAVEL = 0.1
# A view is new if the board has moved this far, in m, since the last one kept.
_NEW_VIEW = 0.004


class BoardViews:
    """The board's sightings: a few while it stands, and then one for each new place."""

    def __init__(self, calibration: Calibration, board: Board) -> None:
        self._calibration, self._board = calibration, board
        self.stamps: list[int] = []
        self.sightings: list[Sighting] = []
        self.refusals: Counter[str] = Counter()
        self.frame, self.misses = "", 0

    @property
    def has_passed(self) -> bool:
        count = len(self.stamps)
        return count >= _MOST_VIEWS or (count > STANDING_VIEWS and self.misses >= 10)

    def hear(self, key: str, message: Any) -> None:
        try:
            self._calibration.add(message) if key == "camera_info" else self._take(message)
        except InputError as problem:
            self.refusals[str(problem)] += 1

    def _take(self, message: Any) -> None:
        image, stamp = decode_colour(message), incoming.stamp_of(message)
        sighting = self._board.find(image, self._calibration.camera((image.shape[1], image.shape[0])))
        self.misses = 0 if sighting else self.misses + 1
        if not sighting:
            raise InputError("The board was not found. Check --squares and --dictionary, and that it is in view.")
        if len(self.stamps) >= STANDING_VIEWS:
            first, last = (each.pose[:3, 3] for each in (sighting, self.sightings[-1]))
            if np.linalg.norm(first / first[2] - last / last[2]) * first[2] < _NEW_VIEW:
                return
        self.stamps.append(stamp)
        self.sightings.append(sighting)
        self.frame = message.header.frame_id.lstrip("/")


@dataclass(frozen=True)
class BeltFit:
    """`camera` is in the conveyor's frame: x downstream from under the camera, and y from the board's middle."""

    camera: Array
    metres_per_count: float
    camera_delay_ms: float
    corner_error_px: float
    scale_sigma: float
    delay_sigma_ms: float


def counts_at(stamps: Array, polls: tuple[Array, Array], delay: float) -> Array:
    """The encoder at each exposure, which was `delay` seconds before its stamp."""
    times, counts = polls
    if not len(stamps) or stamps.min() < times[0] - SECOND or stamps.max() > times[-1] + SECOND:
        raise InputError("The images' stamps are not on this computer's clock. Check the camera's driver.")
    return np.asarray(np.interp((stamps - times[0]) / SECOND - delay, (times - times[0]) / SECOND, counts))


def fit_belt(views: BoardViews, polls: tuple[Array, Array], middle: Array, thickness: float) -> BeltFit:
    """Fits all corners at once. The delay shows as a lag that grows with the speed, so the belt must start in view."""
    stamps, sightings = np.array(views.stamps), views.sightings
    if len(stamps) < STANDING_VIEWS + _LEAST_MOVING_VIEWS:
        raise InputError(f"The board was seen in only {len(stamps)} places. Start it further upstream, or run slower.")
    first = counts_at(stamps, polls, 0.0)
    moved = apply(sightings[-1].pose, middle) - apply(sightings[0].pose, middle)
    if first[-1] <= first[0]:
        raise InputError("The encoder did not count up as the board moved. Check its wheel, or swap its channels.")
    if np.linalg.norm(moved) < _LEAST_TRAVEL:
        raise InputError(f"The board moved less than {_LEAST_TRAVEL} m in view. Start it further upstream.")
    up = -sightings[0].pose[:3, 2]
    along = (moved - up * (moved @ up)) / np.linalg.norm(moved - up * (moved @ up))
    turn = np.array((along, np.cross(up, along), up))
    x, y, z = turn @ apply(sightings[0].pose, middle)
    heading = turn @ sightings[0].pose[:3, 0]
    scale = np.linalg.norm(moved) / (first[-1] - first[0])
    view_of = np.repeat(np.arange(len(stamps)), [len(each.points) for each in sightings])
    corners, rays = np.vstack([each.points for each in sightings]) - middle, np.vstack([e.rays for e in sightings])

    def residuals(guess: Array) -> Array:
        # A board's z points into it, so one that faces up is rolled over.
        points = apply(from_rpy((guess[5], 0, thickness), (np.pi, 0, guess[6])), corners)
        points[:, 0] += scale * guess[7] * (counts_at(stamps, polls, guess[8]) - first[0])[view_of]
        seen = apply(invert(_camera(guess, turn)), points)
        return np.asarray((seen[:, :2] / seen[:, 2:] - rays).ravel() * sightings[0].focal)

    start = (0, 0, 0, -y, thickness - z, x, np.arctan2(heading[1], heading[0]), 1, 0)
    fit = least_squares(residuals, start, loss="soft_l1", x_scale="jac")
    error = float(np.sqrt(np.mean(fit.fun**2)))
    sigmas = error * np.sqrt(np.abs(np.linalg.pinv(fit.jac.T @ fit.jac, rcond=1e-15).diagonal()))
    if np.ptp(np.diff(first) / np.diff(stamps).clip(1)) < 0.5 * np.max(np.diff(first) / np.diff(stamps).clip(1)):
        raise InputError(
            "The belt did not stand while the board was in view, so the delay cannot be told. Stop it first."
        )
    figures = scale * fit.x[7], 1000 * fit.x[8], error, sigmas[7], 1000 * sigmas[8]
    return BeltFit(_camera(fit.x, turn), *map(float, figures))


def mount_of(camera: Array) -> dict[str, list[float]]:
    return {"xyz": camera[:3, 3].round(5).tolist(), "rpy": np.round(mat2euler(camera), 6).tolist()}


def front_of(views: BoardViews, camera: Array, outline: Array, thickness: float, travels: Array) -> float:
    """The x of the board's leading corner when the encoder reads zero. `travels` are the views', in m."""
    fronts = []
    for sighting, travel in zip(views.sightings, travels, strict=True):
        # One view says little about the board's tilt and range, so its corners are dropped onto the known belt.
        rays = np.column_stack((sighting.rays, np.ones(len(sighting.rays)))) @ camera[:3, :3].T
        x = camera[0, 3] + rays[:, 0] * (thickness - camera[2, 3]) / rays[:, 2]
        plane = np.linalg.lstsq(np.column_stack((sighting.points[:, :2], np.ones(len(x)))), x, rcond=None)[0]
        fronts.append((outline @ plane[:2]).max() + plane[2] - travel)
    return float(np.median(fronts))


def _camera(guess: Array, turn: Array) -> Array:
    return pose_matrix((0, guess[3], guess[4]), from_rpy((0, 0, 0), guess[:3].tolist())[:3, :3] @ turn)
