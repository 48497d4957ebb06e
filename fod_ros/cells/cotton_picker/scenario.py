"""The simulated cotton picker: a row, and a nozzle that takes a boll when it is held to it."""

from dataclasses import replace
from typing import Any

import numpy as np

from fod_ros.cells.cotton_picker.config import BOLL_SENSED, SUCTION, CottonConfig
from fod_ros.cells.cotton_picker.row import boll_name, grow_row
from fod_ros.cells.cotton_picker.scorer import Scorer
from fod_ros.core.machine import STOP_CIRCUIT_CLOSED, Inputs, Joints, Odometry, Reading
from fod_ros.core.types import SECOND, Array, Frame, Tracks, Truth
from fod_ros.sim.actuators import Outputs, Platform, ServoArm
from fod_ros.sim.arm_judge import ArmJudge
from fod_ros.sim.noisy_truth import Glimpse, glimpse_of
from fod_ros.sim.scenario import Scenario, Score
from fod_ros.sim.scene import RAIL
from fod_ros.sim.world import World

PICK_DISTANCE = 0.015
PICK_TIME = SECOND // 5
# A boll reaches the sensor in the hose this long after it leaves the plant, and has passed by this long after.
_IN_THE_SENSOR = (SECOND // 25, SECOND // 10)
_STANDING_RUN = 6.0
_STILL = 1e-3


class CottonScenario(Scenario):
    def __init__(self, config: CottonConfig, seed: int) -> None:
        self.config = config.sim
        scene, self.bolls = grow_row(config, seed)
        self._judge = ArmJudge(config.arm, scene.robot)
        self.joint_names = self._judge.joint_names
        self.scene = replace(scene, base="rail", joints=dict(zip(self.joint_names, config.arm.home, strict=True)))
        self.arm = ServoArm(config.sim.machine, np.array(config.arm.home, float), config.arm.max_velocity)
        self.platform, self.outputs = Platform(config.sim.machine), Outputs(config.sim.machine)
        self.scorer = Scorer(self.bolls, config)
        speed, self._length = config.platform.max_speed, config.platform.row_length
        self.time_limit = 10 + self._length / speed + 5 * int(self.bolls.is_open.sum()) if speed else _STANDING_RUN
        self._held = np.zeros(len(self.bolls.radii), np.int64)
        self._last_pick, self._arm_speed, self._sucks = -SECOND, 0.0, False

    def obey(self, now: int, name: str, command: Any) -> None:
        if name == "trajectory":
            self.arm.command(now, command)
        else:
            (self.platform if name == "speed" else self.outputs).command(now, command)

    def advance(self, now: int, seconds: float, world: World) -> None:
        self._move(now, seconds, world)
        nozzle = self._judge.watch(self.arm, self.platform.pose, world, seconds)
        if not self.faults.is_stuck(SUCTION):
            self._sucks = self.outputs.is_on(SUCTION, now)
        sucked = (np.linalg.norm(self.bolls.surfaces - nozzle, axis=1) <= PICK_DISTANCE) & self._sucks
        before, self._held = self._held, (self._held + round(seconds * SECOND)) * sucked
        for index in np.flatnonzero((before <= PICK_TIME) & (self._held > PICK_TIME)).tolist():
            if self.scorer.sucked(index):
                world.remove(boll_name(index))
                self._last_pick = now
        self.scorer.drove(seconds, self.platform)

    def feedback(self, now: int, random: np.random.Generator) -> list[Reading]:
        pose = self.platform.pose
        pose[:2, 3] += random.normal(0, self.config.machine.odometry_noise, 2)
        sensed = _IN_THE_SENSOR[0] <= now - self._last_pick < _IN_THE_SENSOR[1]
        return [
            Odometry(now, pose, self.platform.speed),
            Inputs(now, {BOLL_SENSED: sensed, STOP_CIRCUIT_CLOSED: True}),
            Joints(now, self.arm.positions),
        ]

    def develop(self, exact: Frame) -> Frame:
        self.scorer.saw(self.bolls.in_view(self.scene.camera, self._eye, exact)[1])
        return exact

    def truth(self, exact: Frame) -> Truth:
        boxes = self.bolls.labels(self.scene.camera, self._eye, exact, self.scorer.picked)
        objects = replace(self.scorer.objects, stamp=exact.stamp)
        return Truth(("cotton",), replace(boxes, stamp=exact.stamp), objects, exact.colour)

    def glimpse(self, now: int, random: np.random.Generator) -> Glimpse:
        bolls, left = self.bolls, self.bolls.is_open & ~self.scorer.picked
        self.scorer.saw(np.ones(len(left)))
        objects = bolls.centres[left], 2 * bolls.radii[left], np.zeros(left.sum(), int)
        return glimpse_of(now, *objects, self.scene.camera, self._eye, self.config.camera.depth_noise, random)

    def is_safe(self, now: int) -> bool:
        return max(self._arm_speed, abs(self.platform.speed)) < _STILL and not self.outputs.is_on(SUCTION, now)

    def tracked(self, tracks: Tracks) -> None:
        self.scorer.tracked(tracks)

    def progress(self) -> float:
        return min(1.0, self.platform.x / self._length)

    def score(self, seconds: float) -> Score:
        return self.scorer.score(seconds, self._judge.violations)

    @property
    def _eye(self) -> Array:
        return np.asarray(self.platform.pose @ self.scene.camera_pose)

    def _move(self, now: int, seconds: float, world: World) -> None:
        arm, platform, before = self.arm, self.platform, self.arm.positions
        arm.advance(now, seconds, self.faults.is_stuck("arm"))
        platform.advance(now, seconds, self.faults.is_stuck("platform"))
        joints = dict(zip(self.joint_names, arm.positions.tolist(), strict=True))
        if physics := world.physics:
            physics.step(seconds, joints, {RAIL: platform.speed})
            arm.positions, platform.x = physics.joint_positions(self.joint_names), physics.base_pose()[0, 3]
        else:
            world.place_robot(platform.pose, joints)
        self._arm_speed = np.abs(arm.positions - before).max() / seconds
