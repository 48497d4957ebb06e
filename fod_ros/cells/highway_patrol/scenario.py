"""The simulated patrol: a driver follows the road, and the cell only watches."""

from typing import Any

import numpy as np

from fod_ros.cells.highway_patrol.config import CLASSES, HighwayConfig
from fod_ros.cells.highway_patrol.odometer import Shutter
from fod_ros.cells.highway_patrol.optics import through_a_lens
from fod_ros.cells.highway_patrol.scenery import Highway
from fod_ros.cells.highway_patrol.scorer import Scorer
from fod_ros.cells.highway_patrol.survey import Survey
from fod_ros.cells.highway_patrol.vehicle import Drive, Instruments
from fod_ros.core.events import Event
from fod_ros.core.machine import Reading
from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import SECOND, Array, Frame, Tracks, Truth
from fod_ros.sim.faults import START
from fod_ros.sim.noisy_truth import Glimpse, glimpse_of
from fod_ros.sim.scenario import Scenario, Score
from fod_ros.sim.world import World

_LAST_FIX = 1.3
_GLIMPSE_RANGE_NOISE = 0.0005


class HighwayScenario(Scenario):
    def __init__(self, config: HighwayConfig, seed: int) -> None:
        self.config, self._reach, self._has_odometry = (
            config.sim,
            config.camera.max_range,
            config.sim.navigation.odometry,
        )
        self._frame, self.highway = config.frames.fixed, Highway(config, seed)
        self.scene, random = self.highway.scene, np.random.default_rng((seed, 3, config.sim.road.drive))
        self.drive = Drive(config.sim.road, self.highway.road, random)
        self.instruments = Instruments(config, self.drive.duration, random)
        self.scorer = Scorer(self.highway, self.instruments.position)
        self.time_limit = self.drive.duration + _LAST_FIX
        # Frames that no one would search are not rendered. This is told of the wheels whatever fails.
        self._shutter = Shutter(config)
        self._seconds, self._odometry = 0.0, np.eye(4)
        self._driven: Array | None = None
        self._things = self.highway.objects + self.highway.mileposts
        self._centres = np.array([each.centre for each in self._things]).reshape(-1, 3)
        self._sizes = np.array([each.size for each in self._things])
        self._class_ids = np.array([each.class_id for each in self._things], int)

    @property
    def pose(self) -> Array:
        return self.drive.pose(self._seconds) if self._driven is None else self._driven

    def obey(self, now: int, name: str, command: Any) -> None:
        """A patrol commands nothing."""

    def advance(self, now: int, seconds: float, world: World) -> None:
        self._seconds = (now - START) / SECOND
        if physics := world.physics:
            self.drive.steer(self._seconds, seconds, self.pose, physics)
            self._driven = physics.base_pose()

    def feedback(self, now: int, random: np.random.Generator) -> list[Reading]:
        pose = self.pose
        odometry = self.instruments.odometry(now, pose)
        self._shutter.odometer.hear(odometry)
        self._odometry = odometry.pose @ invert(pose)
        self.scorer.drove(now, pose)
        return [*[odometry] * self._has_odometry, *self.instruments.fixes(now, self._seconds, pose)]

    def exposes(self, now: int, is_due: bool) -> bool:
        return is_due and self._shutter.look(now) is not None

    def pose_for_picture(self, now: int, world: World) -> None:
        road = self.highway.road
        if not world.physics:
            world.place_robot(self.pose, {})
        for body, (along, left) in zip(self.scene.bodies, self.drive.traffic(self._seconds), strict=False):
            if road.along[0] < along < road.along[-1]:
                world.place([body.name], road.pose(along, left)[None])
            else:
                world.remove(body.name)

    def develop(self, exact: Frame) -> Frame:
        return through_a_lens(exact)

    def truth(self, exact: Frame) -> Truth:
        """Its objects are those within reach, on the road, where the odometry of the moment would have them."""
        boxes = self.highway.labels(self._things, self.pose @ self.scene.camera_pose, exact, self._reach)
        ids = self._within_reach()
        feet = np.array([self.highway.road.points(self._things[n].along, self._things[n].left) for n in ids])
        xyz = apply(self._odometry, feet.reshape(-1, 3))
        objects = Tracks(exact.stamp, self._frame, ids, self._class_ids[ids], xyz, 0 * ids, self._sizes[ids], 0 * ids)
        return Truth(CLASSES, boxes, objects, exact.colour)

    def glimpse(self, now: int, random: np.random.Generator) -> Glimpse:
        ids, eye = self._within_reach(), self.pose @ self.scene.camera_pose
        balls = self._centres[ids], self._sizes[ids], self._class_ids[ids]
        return glimpse_of(now, *balls, self.scene.camera, eye, _GLIMPSE_RANGE_NOISE, random)

    def is_safe(self, now: int) -> bool:
        """The cell drives nothing."""
        return True

    def tracked(self, tracks: Tracks) -> None:
        if isinstance(tracks, Survey) and tracks.captured:
            self.scorer.captures.append(tracks.stamp)

    def noted(self, event: Event) -> None:
        self.scorer.noted(event)

    def progress(self) -> float:
        return min(1.0, self._seconds / self.time_limit)

    def score(self, seconds: float) -> Score:
        return self.scorer.score(seconds, self.drive.along(seconds - _LAST_FIX + 0.01))

    def _within_reach(self) -> Array:
        return np.flatnonzero(np.linalg.norm(self._centres - self.pose[:3, 3], axis=1) < self._reach)
