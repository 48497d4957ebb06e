"""The ChArUco board: drawing it, and finding its corners and its pose in an image."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError, choices
from fod_ros.core.transforms import pose_matrix
from fod_ros.core.types import Array

_DICTIONARIES = {name[5:]: getattr(cv2.aruco, name) for name in dir(cv2.aruco) if re.fullmatch(r"DICT_[\dA-Z_]+", name)}
_LEAST_CORNERS = 8
_MARKER_SHARE = 0.75


@dataclass(frozen=True)
class Sighting:
    """`points` are corners on the board, and `rays` where they were seen, on the plane z = 1."""

    points: Array
    rays: Array
    focal: float
    pose: Array


class Board:
    """`squares` is columns x rows. `legacy` is OpenCV's layout before 4.6, which differs for an even number of rows."""

    def __init__(self, squares: str, square: float, marker: float | None, dictionary: str, legacy: bool) -> None:
        size, name = re.fullmatch(r"([3-9]|[12]\d)\s*[x×]\s*([3-9]|[12]\d)", squares.lower()), dictionary.upper()  # noqa: RUF001
        marker = marker or square * _MARKER_SHARE
        if not size:
            raise InputError(f"--squares takes columns x rows, each from 3 to 29, such as 7x5; not '{squares}'.")
        if not 0 < marker < square < 0.5:
            raise InputError("--square and --marker are sides in metres, such as 0.03, and a marker is the smaller.")
        if name.removeprefix("DICT_") not in _DICTIONARIES:
            raise InputError(f"There is no dictionary '{dictionary}'. {choices(name, _DICTIONARIES)}")
        markers = cv2.aruco.getPredefinedDictionary(_DICTIONARIES[name.removeprefix("DICT_")])
        self._squares, self._square = (int(size[1]), int(size[2])), square
        self.size = np.multiply(self._squares, square)
        if self._squares[0] * self._squares[1] // 2 > len(markers.bytesList):
            raise InputError(
                f"The dictionary {dictionary} has too few markers for {squares} squares. Use a larger one."
            )
        self._board = cv2.aruco.CharucoBoard(self._squares, square, marker, markers)
        self._board.setLegacyPattern(legacy)
        self._detector = cv2.aruco.CharucoDetector(self._board)

    def picture(self, square_px: int) -> Array:
        """With a white margin of half a square."""
        columns, rows = self._squares
        return self._board.generateImage(((columns + 1) * square_px, (rows + 1) * square_px), marginSize=square_px // 2)

    def find(self, bgr: Array, camera: Camera) -> Sighting | None:
        corners, ids, _, _ = self._detector.detectBoard(bgr)
        if ids is None or len(ids) < _LEAST_CORNERS or self._board.checkCharucoCornersCollinear(ids):
            return None
        points = np.asarray(self._board.getChessboardCorners(), float)[ids.ravel().astype(int)]
        rays = np.ascontiguousarray(camera.rays(corners.reshape(-1, 2).astype(float))[:, :2])
        _, turn, shift = cv2.solvePnP(points, rays, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(points, rays, np.eye(3), np.zeros(5), turn, shift)
        return Sighting(points, rays, camera.matrix[0, 0], pose_matrix(shift.ravel(), cv2.Rodrigues(turn)[0]))
