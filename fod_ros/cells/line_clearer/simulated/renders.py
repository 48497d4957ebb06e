"""Labelled renders from the robot's camera, to mix into a detector's training photos. One in five shows no object."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig, SimSpanConfig
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.cells.line_clearer.simulated.scenery import Scenery
from fod_ros.cells.line_clearer.tool import Tool
from fod_ros.core.types import Array, Detections
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.sensors import NoisyCamera

# Far from any seed that a person would simulate with, so that no model is tested on spans it has seen.
_FIRST_SEED = 1_000_000
_VIEWS_PER_SPAN = 16
_CLEAN = SimSpanConfig(placed=())


def renders(config: LineConfig, count: int) -> Iterator[tuple[Array, Detections]]:
    tool = Tool(config)
    for number, first in enumerate(range(0, count, _VIEWS_PER_SPAN)):
        sim = config.sim.model_copy(update={"span": _CLEAN}) if number % 5 == 4 else config.sim
        seed = _FIRST_SEED + first
        line, random = TrueLine(config.model_copy(update={"sim": sim}), seed), np.random.default_rng(seed)
        scenery, camera = Scenery(config, line, seed), NoisyCamera(sim.camera, random)
        sights = (
            [each.at for each in line.things] or [each.at for each in line.fittings if each.at > 1] or [line.length]
        )
        with closing(MujocoWorld(scenery.scene)) as world:
            for _ in range(min(_VIEWS_PER_SPAN, count - first)):
                at_work = random.random() < 0.3
                ahead = config.cutter.stance if at_work else np.exp(random.uniform(0, 1.8))
                place, seconds = max(0.5, random.choice(sights) - ahead), random.uniform(0, 1000)
                base, reached = line.pose(place, random.normal(0, 0.04)), at_work and random.random() < 0.5
                posture = random.uniform((0.3, -0.05, 0), (0.8, 0.05, 0.25)) * reached
                world.place_robot(base, dict(zip(tool.arm.joint_names, posture, strict=True)))
                scenery.pose(world, place, seconds)
                exact = world.look()
                labels = scenery.labels(base @ scenery.scene.camera_pose, seconds, exact)
                yield camera.capture(scenery.lit(exact, seconds)).colour, labels
