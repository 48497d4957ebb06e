"""A calibrated stereo pair, and windows of its images as they would be with their rows aligned."""

from functools import cached_property

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

_LONGEST_BASELINE = 5.0


class Eye:
    """One camera of the pair. Only the windows that are asked for are ever rectified."""

    def __init__(self, camera: Camera) -> None:
        self.camera, self.matrix = camera, camera.projection[:, :3]
        self._as_it_is = not camera.distorts and np.allclose(camera.matrix, self.matrix @ camera.rotation)

    def rectified_pixels(self, pixels: Array) -> Array:
        turned = self.camera.rays(pixels) @ (self.matrix @ self.camera.rotation).T
        return np.asarray(turned[:, :2] / turned[:, 2:])

    def window(self, image: Array, left: int, top: int, right: int, bottom: int) -> tuple[Array, int]:
        """Grey levels, and the column at which they start: a rectified image has none beyond its edges."""
        if self._as_it_is:
            left = max(left, 0)
            pixels = image[top:bottom, left:right]
        else:
            maps, (x, y) = self._maps, self._origin
            left = max(left, x)
            part = np.s_[top - y : bottom - y, left - x : max(right - x, 0)]
            if not maps[1][part].size:
                return np.empty((0, 0), np.uint8), left
            pixels = cv2.remap(image, maps[0][part], maps[1][part], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 and pixels.size else pixels, left

    @cached_property
    def bounds(self) -> Array:
        """The rectified pixels that can be had, as x1 y1 x2 y2. A raw image reaches past its rectified frame."""
        size = np.array((self.camera.width, self.camera.height))
        margin = 0 * size if self._as_it_is else size // 2
        return np.concatenate((-margin, size + margin))

    @property
    def _origin(self) -> list[int]:
        return list(self.bounds[:2].tolist())

    @cached_property
    def _maps(self) -> tuple[Array, Array]:
        camera, shifted = self.camera, self.matrix.copy()
        shifted[:2, 2] -= self._origin
        build = cv2.fisheye.initUndistortRectifyMap if camera.model == "equidistant" else cv2.initUndistortRectifyMap
        size = (self.bounds[2:] - self.bounds[:2]).tolist()
        return build(camera.matrix, camera.distortion, camera.rotation, shifted, size, cv2.CV_16SC2)


class StereoRig:
    """`at_infinity` is how far left of its place in the left image the right one shows something infinitely far."""

    def __init__(self, left: Camera, right: Camera) -> None:
        self.left, self.right = Eye(left), Eye(right)
        self.focal = float(left.projection[0, 0])
        self.baseline = float(left.projection[0, 3] - right.projection[0, 3]) / self.focal
        self.at_infinity = float(left.projection[0, 2] - right.projection[0, 2])
        if self.baseline == 0:
            raise InputError(
                "The right camera's projection matrix has no horizontal baseline. "
                "Calibrate the two side by side, as a stereo pair."
            )
        if self.baseline < 0:
            raise InputError("The left and right calibrations are swapped: the right one has the negative P[0][3].")
        if self.baseline > _LONGEST_BASELINE:
            raise InputError(f"The stereo baseline is {self.baseline:g} m. Calibrate with the squares' size in metres.")
        rows = np.s_[(0, 1, 1), (0, 1, 2)]
        if (left.width, left.height) != (right.width, right.height) or not np.allclose(
            left.projection[rows], right.projection[rows], rtol=1e-4
        ):
            raise InputError("The two calibrations do not rectify to the same rows. Use two from one calibration run.")

    def check(self, left: Array, right: Array) -> None:
        camera = self.left.camera
        for name, image in (("left", left), ("right", right)):
            if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] not in ((), (3,), (4,)):
                raise InputError(f"The {name} image must be a uint8 array, BGR or grey.")
            if image.shape[:2] != (camera.height, camera.width):
                raise InputError(
                    f"The {name} image is {'x'.join(map(str, image.shape[1::-1]))}, but the camera is calibrated at "
                    f"{camera.width}x{camera.height}. Calibrate at the resolution in use."
                )
