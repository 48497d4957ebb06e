"""The simulated cotton picker: a row, and a nozzle that takes a boll when it is held to it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fod_ros.cells.cotton_picker.config import BOLL_SENSED, SUCTION, CottonConfig
from fod_ros.cells.cotton_picker.row import boll_name, grow_row
from fod_ros.cells.cotton_picker.scorer import Scorer
from fod_ros.core.types import SECOND, Array, Tracks, Truth
from fod_ros.sim.actuators import Outputs, Platform, ServoArm
from fod_ros.sim.arm_judge import ArmJudge
from fod_ros.sim.config import SimConfig
from fod_ros.sim.scenario import Score
from fod_ros.sim.scene import World

PICK_DISTANCE = 0.015
PICK_TIME = SECOND // 5
# A boll reaches the sensor in the hose this long after it leaves the plant, and has passed by this long after.
_IN_THE_SENSOR = (SECOND // 25, SECOND // 10)
_STANDING_RUN = 6.0


class CottonScenario:
    def __init__(self, config: CottonConfig, seed: int) -> None:
        self.config: SimConfig = config.sim
        self.scene, self.bolls = grow_row(config, seed)
        self._judge = ArmJudge(config.arm, self.scene.robot)
        self.joint_names = self._judge.joint_names
        self.arm = ServoArm(config.sim.machine, np.array(config.arm.home, float), config.arm.max_velocity)
        self.platform, self.outputs = Platform(config.sim.machine), Outputs(config.sim.machine)
        self.scorer = Scorer(self.bolls, config)
        speed, self._length = config.platform.max_speed, config.platform.row_length
        self.time_limit = 10 + self._length / speed + 5 * int(self.bolls.is_open.sum()) if speed else _STANDING_RUN
        self._held = np.zeros(len(self.bolls.radii), np.int64)
        self._last_pick = -SECOND

    def advance(self, now: int, seconds: float, world: World) -> Mapping[str, bool]:
        nozzle = self._judge.watch(self.arm.reference, self.platform.pose, world, seconds)
        distances = np.linalg.norm(self.bolls.surfaces - nozzle, axis=1)
        sucked = (distances <= PICK_DISTANCE) & self.outputs.is_on(SUCTION, now)
        before, self._held = self._held, (self._held + round(seconds * SECOND)) * sucked
        for index in np.flatnonzero((before <= PICK_TIME) & (self._held > PICK_TIME)).tolist():
            if self.scorer.sucked(index):
                world.remove(boll_name(index))
                self._last_pick = now
        self.scorer.drove(seconds, self.platform)
        return {BOLL_SENSED: _IN_THE_SENSOR[0] <= now - self._last_pick < _IN_THE_SENSOR[1]}

    def saw(self, exact_depth: Array) -> None:
        self.scorer.saw(
            self.bolls.in_view(self.scene.camera, self.platform.pose @ self.scene.camera_pose, exact_depth)[1]
        )

    def truth(self, now: int, exact_depth: Array) -> Truth:
        boxes = self.bolls.labels(self.scene.camera, self.platform.pose @ self.scene.camera_pose, exact_depth)
        return Truth(("cotton",), replace(boxes, stamp=now), replace(self.scorer.objects, stamp=now), exact_depth)

    def tracked(self, tracks: Tracks) -> None:
        self.scorer.tracked(tracks)

    def progress(self) -> float:
        return min(1.0, self.platform.x / self._length)

    def score(self, seconds: float) -> Score:
        return self.scorer.score(seconds, self._judge.violations)
