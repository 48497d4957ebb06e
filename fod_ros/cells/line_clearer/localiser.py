"""From a stereo pair and its boxes to the conductor, the stretch of it that is clear, and the objects on it."""

from collections.abc import Sequence

import numpy as np

from fod_ros.cells.line_clearer.config import NEST, LineConfig
from fod_ros.cells.line_clearer.pair import Pair
from fod_ros.cells.line_clearer.ranging import Ranger
from fod_ros.cells.line_clearer.readings import Line
from fod_ros.cells.line_clearer.sight import Sight, WheelLine
from fod_ros.cells.line_clearer.tracing import Tracer
from fod_ros.cells.line_clearer.tracking import SwayTracker, Tally
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import invert
from fod_ros.core.types import Array, Detections
from fod_ros.perception.letterbox import fit
from fod_ros.perception.localiser import Localiser
from fod_ros.perception.photos import as_jpeg
from fod_ros.perception.views import StereoView, View, require_contrast

_MOST_BOXES = 12
_PHOTO_SIDE = 1280


class LineLocaliser(Localiser):
    def __init__(self, config: LineConfig, classes: Sequence[str]) -> None:
        super().__init__(config)
        assert config.camera.mount
        self._settings, self._nest = config, classes.index(NEST) if NEST in classes else -1
        self._mount = config.camera.mount.pose
        self._base = invert(self._mount)[:, 3]
        self._wheels, self._tracker, self._tally = (
            WheelLine(config),
            SwayTracker(config.tracker),
            Tally(config.drive.nose),
        )
        self._optics: tuple[list[bytes], Pair, Tracer, Ranger] | None = None
        self._samples: list[bytes] = []

    def track(self, found: Detections, view: View, pose: Array) -> Line:
        config, odometer = self._settings, float(pose[0] @ self._base)
        self._require_live(view)
        sight = view if isinstance(view, Sight) else self._look(found, view)
        placed = []
        for seen in sight.sightings:
            x, y, z = seen.xyz
            side, height = self._wheels.corrected(x, sight.trace.conductor)
            placed.append(seen._replace(xyz=(odometer + x, y - side, z - height)))
        tracks = self._tracker.update(found.stamp, odometer, placed)
        tracks = [each for each in tracks if each.distance <= config.cutter.report_within]
        gaps, states = self._tally.gaps(odometer, sight.trace), np.array([each.state for each in tracks]).reshape(-1, 5)
        photo, scale = _photo(view.image) if any(each.state[0] > odometer for each in tracks) else (b"", 1.0)
        return Line(
            found.stamp,
            config.frames.fixed,
            ids=np.array([each.id for each in tracks], np.int64),
            class_ids=np.array([max(each.classes, key=each.classes.__getitem__) for each in tracks], np.int64),
            xyz=states[:, :3],
            # As the message holds them, so that a controller gets the same numbers live, simulated and replayed.
            sigma=np.array([each.sigma for each in tracks], np.float32),
            size=(2 * states[:, 3]).astype(np.float32),
            last_seen=np.array([each.last_seen for each in tracks], np.int64),
            distances=np.array([each.distance for each in tracks]),
            ever_nest=np.array([self._nest in each.classes for each in tracks], bool),
            boxes=np.array([each.box for each in tracks]).reshape(-1, 4) * scale,
            gaps=gaps,
            conductor=sight.trace.conductor,
            photo=photo,
        )

    def _require_live(self, view: View) -> None:
        """The robot stands while it cuts, so a frozen camera must show without any motion. Live ones have noise."""
        images = (view.image, view.right) if isinstance(view, StereoView) else (view.image,)
        before, self._samples = self._samples, [each[::7, ::7].tobytes() for each in images]
        if any(map(bytes.__eq__, before, self._samples)):
            raise InputError("A picture is the very same as the last. Restart the camera's driver.")

    def _look(self, found: Detections, view: View) -> Sight:
        assert isinstance(view, StereoView)
        pair, tracer, ranger = self._optics_of(view)
        left, right = pair.rectified(view.image, view.right)
        require_contrast(view.image, "left image")
        require_contrast(view.right, "right image")
        found = found.only(slice(_MOST_BOXES))
        boxes = pair.rig.left.rectified_pixels(found.boxes.reshape(-1, 2) - 0.5).reshape(-1, 4) + 0.5
        sightings = list(ranger.sightings(left, right, found, boxes))
        return Sight(sightings, tracer.trace(left, right, boxes), view.camera, view.image)

    def _optics_of(self, view: StereoView) -> tuple[Pair, Tracer, Ranger]:
        cameras = view.camera, view.right_camera
        key = [
            part.tobytes()
            for each in cameras
            for part in (each.matrix, each.distortion, each.rotation, each.projection)
        ]
        if not self._optics or self._optics[0] != key:
            pair = Pair(*cameras, self._mount)
            tracer = Tracer(self._settings, pair)
            self._optics = key, pair, tracer, Ranger(self._settings.camera, pair, tracer.outline)
        return self._optics[1:]


def _photo(image: Array) -> tuple[bytes, float]:
    """A JPEG file, and its scale."""
    small = fit(image, _PHOTO_SIDE) if max(image.shape) > _PHOTO_SIDE else image
    return as_jpeg(small, 85), len(small) / len(image)
