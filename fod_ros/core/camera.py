"""A calibrated camera: pixels to rays and back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import read_yaml
from fod_ros.core.types import Array

_COEFFICIENTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (0, 8, 12, 14), "equidistant": (4,)}
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics as ROS gives them, where pixel (0, 0) is the centre of the first pixel.

    `rotation` and `projection` are its R and P, which describe the rectified image. Zeros stand for none.
    """

    width: int
    height: int
    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    model: str = "plumb_bob"
    rotation: Array = field(default_factory=lambda: np.eye(3))
    projection: Array = field(default_factory=lambda: np.zeros((3, 4)))

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", np.array(self.matrix, float).reshape(3, 3))
        object.__setattr__(self, "distortion", np.array(self.distortion, float).ravel())
        rotation, projection = (
            np.array(self.rotation, float).reshape(3, 3),
            np.array(self.projection, float).reshape(3, 4),
        )
        object.__setattr__(self, "rotation", rotation if rotation.any() else np.eye(3))
        object.__setattr__(self, "projection", projection if projection[0, 0] > 0 else self.matrix @ np.eye(3, 4))
        (fx, _, cx), (_, fy, cy), last_row = self.matrix
        if not (np.isfinite(self.matrix).all() and np.isfinite(self.distortion).all() and fx > 0 and fy > 0):
            raise InputError(f"The camera is not calibrated: its focal lengths are {fx:g} and {fy:g}. Calibrate it.")
        if last_row.tolist() != [0, 0, 1]:
            raise InputError("The camera matrix must be row-major, ending in 0, 0, 1. Transpose it.")
        if not (0 < cx < self.width and 0 < cy < self.height):
            raise InputError(
                f"The calibration's centre ({cx:g}, {cy:g}) is outside its {self.width}x{self.height} image. "
                "Calibrate at the resolution in use."
            )
        if self.model not in _COEFFICIENTS:
            raise InputError(f"Unknown distortion model '{self.model}'. {choices(self.model, _COEFFICIENTS)}")
        if len(self.distortion) not in _COEFFICIENTS[self.model]:
            raise InputError(f"{self.model} does not take {len(self.distortion)} coefficients. Check the calibration.")

    @classmethod
    def from_yaml(cls, path: str | Path) -> "Camera":
        """Reads a file of ROS's camera_calibration."""
        content = read_yaml(Path(path))
        try:
            return cls(
                int(content["image_width"]),
                int(content["image_height"]),
                content["camera_matrix"]["data"],
                content["distortion_coefficients"]["data"],
                content.get("distortion_model", "plumb_bob"),
                content.get("rectification_matrix", {}).get("data", np.eye(3)),
                content.get("projection_matrix", {}).get("data", np.zeros(12)),
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a ROS camera_calibration file: {error} is missing or malformed.") from None

    @classmethod
    def ideal(cls, width: int, height: int, horizontal_fov: float) -> "Camera":
        focal = width / 2 / np.tan(horizontal_fov / 2)
        return cls(width, height, np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]))

    @cached_property
    def rectified(self) -> "Camera":
        """The camera that would have taken this one's rectified images."""
        return Camera(self.width, self.height, self.projection[:, :3], projection=self.projection)

    def rays(self, pixels: Array) -> Array:
        """For N x 2 pixels, N x 3 directions with z = 1."""
        flat = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if len(pixels) and self.distorts:
            points = np.ascontiguousarray(pixels, float)[:, None]
            if self.model == "equidistant":
                flat = cv2.fisheye.undistortPoints(points, self.matrix, self.distortion)[:, 0]
            else:
                # OpenCV's default of five iterations is pixels off in the corners of a wide lens.
                undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
                flat = undistort(points, self.matrix, self.distortion, R=None, P=None, criteria=_UNDISTORT_UNTIL)[:, 0]
        return np.column_stack((flat, np.ones(len(flat))))

    def project(self, points: Array) -> Array:
        """For N x 3 points in the optical frame, N x 2 pixels; NaN for those behind the camera."""
        ahead = points[:, 2:] > 1e-6
        unit = points / np.where(ahead, points[:, 2:], 1)
        pixels: Array = unit[:, :2] * self.matrix.diagonal()[:2] + self.matrix[:2, 2]
        if len(points) and self.distorts:
            project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
            pixels = project(unit[:, None], np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0][:, 0]
        return np.where(ahead, pixels, np.nan)

    @property
    def distorts(self) -> bool:
        return self.model == "equidistant" or bool(self.distortion.any())
