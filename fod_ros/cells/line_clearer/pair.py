"""The stereo pair's geometry, between the base frame and the rectified images."""

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.transforms import apply, invert, pose_matrix
from fod_ros.core.types import Array
from fod_ros.perception.rectification import Eye, StereoRig


class Pair:
    """`mount` is the left camera's pose. A disparity is what there is beyond that of infinity."""

    def __init__(self, left: Camera, right: Camera, mount: Array) -> None:
        self.rig, self.camera = StereoRig(left, right), left.rectified
        self.pose: Array = mount @ pose_matrix((0, 0, 0), left.rotation.T)
        self.disparity_at_a_metre = self.rig.focal * self.rig.baseline

    def rectified(self, left: Array, right: Array) -> tuple[Array, Array]:
        """In colour. The right image is shifted, so that what is infinitely far has one place in both."""
        self.rig.check(left, right)
        left, right = _rectified(self.rig.left, left), _rectified(self.rig.right, right)
        if self.rig.at_infinity:
            shift = np.array(((1, 0, self.rig.at_infinity), (0, 1, 0)))
            right = cv2.warpAffine(right, shift, right.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return left, right

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels in the left image, and disparities."""
        seen = apply(invert(self.pose), points)
        return self.camera.project(seen), self.disparity_at_a_metre / seen[:, 2]

    def directions(self, pixels: Array) -> Array:
        """In the base frame, each as long as gives a depth of one metre."""
        return np.asarray(self.camera.rays(pixels) @ self.pose[:3, :3].T)


def _rectified(eye: Eye, image: Array) -> Array:
    if (
        image.ndim == 3
        and not eye.camera.distorts
        and np.array_equal(eye.camera.matrix, eye.matrix @ eye.camera.rotation)
    ):
        return image[..., :3]
    channels = cv2.split(image)[:3] if image.ndim == 3 else (image,) * 3
    return np.dstack([eye.window(each, 0, 0, eye.camera.width, eye.camera.height)[0] for each in channels])
