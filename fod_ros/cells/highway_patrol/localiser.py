"""The patrol's localiser: of each frame that is due, the objects confirmed so far and the capture itself."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from fod_ros.cells.highway_patrol.approach import Approach
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.following import Follower
from fod_ros.cells.highway_patrol.odometer import Basis, Shutter
from fod_ros.cells.highway_patrol.sighting import Rangefinder
from fod_ros.cells.highway_patrol.survey import OBJECT, SURROUNDINGS, Survey
from fod_ros.core.camera import Camera
from fod_ros.core.geodesy import Fix
from fod_ros.core.machine import Odometry, Reading
from fod_ros.core.transforms import TransformUnknown, from_rpy
from fod_ros.core.types import Array, Detections
from fod_ros.perception.localiser import Localiser
from fod_ros.perception.photos import as_jpeg
from fod_ros.perception.views import StereoView, View

_PHOTO_MARGIN = 0.12
_SURROUNDINGS_PX = 96
_TILES, _TILE_PX = (10, 4), (16, 8)
_SAME_ROAD = 0.8


class RoadLocaliser(Localiser):
    hears = (Odometry.source, Fix.source)

    def __init__(self, config: HighwayConfig, classes: Sequence[str]) -> None:
        super().__init__(config)
        assert config.camera.mount
        self._settings, self._mount, self._shutter = config, config.camera.mount, Shutter(config)
        milepost_id = classes.index(name) if (name := config.patrol.milepost_class) in classes else None
        self._rangefinder, self._follower = Rangefinder(config, milepost_id), Follower(config, milepost_id)
        self._grain: Array | None = None

    def hear(self, reading: Reading) -> None:
        super().hear(reading)
        self._shutter.odometer.hear(reading)

    def wants(self, stamp: int) -> bool:
        return self._shutter.look(stamp) is not None

    def pose_at(self, found: Detections) -> Array:
        """Never waits for odometry, which a patrol need not have."""
        with suppress(TransformUnknown):
            return super().pose_at(found)
        pose = self._shutter.odometer.on_wheels(found.stamp) or self._shutter.odometer.pose
        base = from_rpy((pose.place.real, pose.place.imag, 0), (0, 0, float(np.angle(pose.heading))))
        return np.asarray(base @ self._mount.pose)

    def update(self, found: Detections, view: View) -> Survey:
        look, basis = self._shutter.look(found.stamp), self._shutter.odometer.basis
        stands = look and basis is not Basis.ODOMETRY and self._shows_the_same_road(view.image)
        if look and look.due and not stands:
            survey = super().update(found, view)
            assert isinstance(survey, Survey)
            return self._captured(survey, view) if look.captures else survey
        if stands or (look and self._shutter.odometer.speed < 0.1):
            self._follower.stand(basis)
        return self._survey(found.stamp, self.pose_at(found))

    def track(self, found: Detections, view: View, pose: Array) -> Survey:
        odometer = self._shutter.odometer
        self._follower.update(self._rangefinder.sightings(found, view), odometer.pose, odometer.basis, view.image)
        return self._survey(found.stamp, pose)

    def _shows_the_same_road(self, image: Array) -> bool:
        """No rule on fixes tells all drift from driving. The road's own grain does, where it can be seen."""
        top, bottom = np.multiply((self._settings.detector.region or (0, 0.5, 1, 1))[1::2], len(image)).astype(int)
        (columns, rows), (width, height) = _TILES, _TILE_PX
        road = image[(top + bottom) // 2 : bottom + 1, :, 1] if image.ndim == 3 else image
        small = cv2.resize(road.astype(np.float32), (columns * width, rows * height), interpolation=cv2.INTER_AREA)
        tiles = cv2.Laplacian(small, -1).reshape(rows, height, columns, width)
        before, self._grain = self._grain, tiles / (np.sqrt((tiles**2).sum(axis=(1, 3), keepdims=True)) + 1e-3)
        return before is not None and bool(np.median((before * self._grain).sum(axis=(1, 3))) > _SAME_ROAD)

    def _captured(self, survey: Survey, view: View) -> Survey:
        images, cameras = {"left": view.image}, [view.camera]
        if isinstance(view, StereoView):
            images["right"], cameras = view.right, [view.camera, view.right_camera]
        config = self._settings.capture
        jpegs = {eye: as_jpeg(image, config.jpeg_quality) for eye, image in images.items() if config.store_images}
        return replace(survey, captured=True, images=jpegs, calibration=_calibration(*cameras))

    def _survey(self, stamp: int, camera_pose: Array) -> Survey:
        confirmed, here = self._follower.confirmed, self._shutter.odometer.pose
        views, widths = [each.nearest for each in confirmed], np.array([each.width() for each in confirmed])
        heights = np.array([each.height(self._mount.xyz[2]) for each in confirmed])
        # How far it reaches back is not seen, and is taken to be like its width.
        middles = [seen.place + seen.ray / abs(seen.ray) * w / 3 for (seen, _), w in zip(views, widths, strict=True)]
        ahead = np.array([here.inward(then.outward(at)) for at, (_, then) in zip(middles, views, strict=True)])
        base = camera_pose @ np.linalg.inv(self._mount.pose)
        return Survey(
            stamp,
            self._settings.frames.fixed,
            ids=np.array([each.number for each in confirmed], np.int64),
            class_ids=np.array([each.last.class_id for each in confirmed], np.int64),
            xyz=np.column_stack((ahead.real, ahead.imag)) @ base[:3, :2].T + base[:3, 3],
            sigma=np.array([seen.error for seen, _ in views]),
            size=np.maximum(widths, heights),
            last_seen=np.array([each.last.stamp for each in confirmed], np.int64),
            first_seen=np.array([each.first_seen for each in confirmed], np.int64),
            nearest_at=np.array([seen.stamp for seen, _ in views], np.int64),
            nearest=np.column_stack((np.real(middles), np.imag(middles))),
            heights=heights,
            scores=np.array([each.score(self._settings.patrol.views) for each in confirmed]),
            views=np.array([len(each.views) for each in confirmed], np.int64),
            photos=[_photos(each) for each in confirmed],
        )


def _photos(approach: Approach) -> dict[str, bytes]:
    if approach.photos is None:
        box, approach.photos = approach.best.box, {}
        for name, margin in ((OBJECT, 1 + _PHOTO_MARGIN * (box[2:] - box[:2])), (SURROUNDINGS, _SURROUNDINGS_PX)):
            (left, top), (right, bottom) = (
                np.rint(at).clip(0).astype(int) for at in (box[:2] - margin, box[2:] + margin)
            )
            if (crop := approach.image[top:bottom, left:right]).size:
                approach.photos[name] = as_jpeg(crop, 95)
    return approach.photos


@lru_cache(1)
def _calibration(*cameras: Camera) -> str:
    """Each camera's values, as in a file of ROS's camera_calibration."""

    def matrix(values: Array) -> dict[str, object]:
        rows, columns = np.atleast_2d(values).shape
        return {"rows": rows, "cols": columns, "data": values.ravel().tolist()}

    files = {
        eye: {
            "image_width": camera.width,
            "image_height": camera.height,
            "camera_name": eye,
            "camera_matrix": matrix(camera.matrix),
            "distortion_model": camera.model,
            "distortion_coefficients": matrix(camera.distortion),
            "rectification_matrix": matrix(camera.rotation),
            "projection_matrix": matrix(camera.projection),
        }
        for eye, camera in zip(("left", "right"), cameras, strict=False)
    }
    return json.dumps(files)
