"""Labelled renders of cotton rows, to mix into a detector's training photos."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from fod_ros.cells.cotton_picker.config import CottonConfig
from fod_ros.cells.cotton_picker.row import grow_row
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array, Detections
from fod_ros.sim.arm_judge import ArmJudge
from fod_ros.sim.mujoco_world import MujocoWorld

# Far from any seed that a person would simulate with, so that no model is tested on rows it has seen.
_FIRST_SEED = 1_000_000
_VIEWS_PER_ROW = 8


def renders(config: CottonConfig, count: int) -> Iterator[tuple[Array, Detections]]:
    for first in range(0, count, _VIEWS_PER_ROW):
        scene, bolls = grow_row(config, _FIRST_SEED + first)
        joints = ArmJudge(config.arm, scene.robot).joint_names
        random = np.random.default_rng(first)
        with closing(MujocoWorld(scene)) as world:
            for x in np.linspace(0, config.platform.row_length - 0.4, _VIEWS_PER_ROW)[: count - first]:
                base = from_rpy((x, *random.uniform(-0.05, 0.05, 2)), random.normal(0, 0.04, 3).tolist())
                posture = np.array(config.arm.home) + random.uniform(-0.9, 0.9, len(joints))
                world.place_robot(base, dict(zip(joints, posture, strict=True)))
                exact = world.look()
                yield exact.colour, bolls.labels(scene.camera, base @ scene.camera_pose, exact)
