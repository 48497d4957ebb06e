"""The camera's pose on what carries it, from sightings of a board on something that moves relative to that.

For a fixed camera the board is on the hand, and for one on the arm the board stands still. Either way each sighting
is inverse(camera) @ motion @ board, where `motion` is the pose of the board's carrier in the camera's carrier.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from fod_ros.calibration.board import Sighting
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import apply, invert, pose_matrix
from fod_ros.core.types import Array

LEAST_POSES = 6
_FOLDS = 5
_LEAST_TURN_DEGREES = 3.0
_LEAST_CORNER_ERROR_PX = 0.1
_LARGEST_SCALE_ERROR = 0.015


@dataclass(frozen=True)
class HandEye:
    """`held_out_mm` is how far the board's corners were seen from where the arm put them, in unfitted poses."""

    camera: Array
    held_out_mm: float
    worst_held_out_mm: float
    reprojection_px: float
    sigma_mm: float
    sigma_degrees: float


def calibrate(motions: Sequence[Array], sightings: Sequence[Sighting]) -> HandEye:
    """Raises InputError where the poses cannot determine the answer."""
    if len(motions) < LEAST_POSES:
        raise InputError(f"The board was seen in {len(motions)} still poses, and at least {LEAST_POSES} are needed.")
    # A turn about one axis alone cannot show how far along that axis the camera is.
    rotations = Rotation.from_matrix([motion[:3, :3] for motion in motions])
    spreads = np.degrees(np.linalg.svd((rotations * rotations.mean().inv()).as_rotvec())[1]) / len(motions) ** 0.5
    if spreads[1] < _LEAST_TURN_DEGREES:
        raise InputError(
            f"These poses cannot determine the camera's pose: the hand turns by {spreads[0]:.1f} degrees about one "
            f"axis, and by {spreads[1]:.1f} about any other. Tilt it by 15 degrees or more each way, about two axes."
        )
    start = _first_guess(motions, sightings)
    best = _fit(motions, sightings, start)
    error_px = float(np.sqrt(np.mean(best.fun**2)))
    scaled = _fit(motions, sightings, np.append(best.x, 1))
    if abs(scaled.x[12] - 1) > _LARGEST_SCALE_ERROR and scaled.cost < best.cost / 2:
        raise InputError(
            f"The arm measures the squares as {scaled.x[12]:.3f} times --square. Measure the printed board."
        )
    errors, fits = [], []
    for fold in range(_FOLDS):
        kept = [index for index in range(len(motions)) if index % _FOLDS != fold]
        fits.append(_fit([motions[i] for i in kept], [sightings[i] for i in kept], best.x).x)
        camera, board = _poses(fits[-1])
        for motion, seen in zip(motions[fold::_FOLDS], sightings[fold::_FOLDS], strict=True):
            misses = apply(camera @ seen.pose, seen.points) - apply(motion @ board, seen.points)
            errors.append(1000 * np.sqrt(np.mean(np.sum(misses**2, axis=1))))
    # A pose's corners share the arm's error, which the fit's own covariance overlooks and the jackknife does not.
    by_corners = np.linalg.pinv(best.jac.T @ best.jac).diagonal() * max(error_px, _LEAST_CORNER_ERROR_PX) ** 2
    variances = np.maximum(by_corners, (_FOLDS - 1) * np.var(fits, axis=0))
    sigma_degrees, sigma_mm = np.sqrt(variances[:6].reshape(2, 3).sum(axis=1)) * (180 / np.pi, 1000)
    held_out = float(np.sqrt(np.mean(np.square(errors))))
    return HandEye(_poses(best.x)[0], held_out, float(max(errors)), error_px, float(sigma_mm), float(sigma_degrees))


def _poses(values: Array) -> tuple[Array, Array]:
    """The camera's and the board's, each from a rotation vector and a position."""
    camera, board = (
        pose_matrix(each[3:], Rotation.from_rotvec(each[:3]).as_matrix()) for each in values[:12].reshape(2, 6)
    )
    return camera, board


def _first_guess(motions: Sequence[Array], sightings: Sequence[Sighting]) -> Array:
    """Park and Martin, 1994: between two poses the board turns by one vector, seen from two frames."""
    pairs = list(combinations(range(0, len(motions), 1 + len(motions) // 40), 2))
    carried, seen = (
        Rotation.from_matrix([poses[i][:3, :3] @ poses[j][:3, :3].T for i, j in pairs]).as_rotvec()
        for poses in (motions, [sighting.pose for sighting in sightings])
    )
    camera = Rotation.align_vectors(carried, seen)[0]
    turns = [motion[:3, :3] for motion in motions]
    board = Rotation.from_matrix(
        [t.T @ camera.as_matrix() @ s.pose[:3, :3] for t, s in zip(turns, sightings, strict=True)]
    )
    system = np.vstack([np.hstack((np.eye(3), -turn)) for turn in turns])
    wanted = np.concatenate([m[:3, 3] - camera.apply(s.pose[:3, 3]) for m, s in zip(motions, sightings, strict=True)])
    places = np.linalg.lstsq(system, wanted, rcond=None)[0]
    return np.concatenate((camera.as_rotvec(), places[:3], board.mean().as_rotvec(), places[3:]))


def _fit(motions: Sequence[Array], sightings: Sequence[Sighting], start: Array) -> Any:
    """Least squares on the corners' pixels. A thirteenth value, if given, scales the board."""

    def misses(values: Array) -> Array:
        (camera, board), scale, rows = _poses(values), values[12:].prod(), []
        for motion, seen in zip(motions, sightings, strict=True):
            points = apply(invert(camera) @ motion @ board, scale * seen.points)
            rows.append((points[:, :2] / points[:, 2:] - seen.rays).ravel() * seen.focal)
        return np.concatenate(rows)

    return least_squares(misses, start, loss="soft_l1", max_nfev=50)
