"""Labelled renders of loaded belts, to train on."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.simulated.conveyor import Conveyor
from fod_ros.core.types import Array, Detections, Frame
from fod_ros.sim.sensors import NoisyCamera
from fod_ros.sim.world import open_world

# Far from any seed that a person would simulate with, so that no model is tested on belts it has seen.
FIRST_SEED = 1_000_000
_VIEWS_PER_BELT = 25
_APART = 0.6


def renders(config: SorterConfig, count: int, first_seed: int = FIRST_SEED) -> Iterator[tuple[Array, Detections]]:
    sim = config.sim
    feed = sim.feed.model_copy(update={"seconds": (_VIEWS_PER_BELT + 1) * _APART / sim.drive.speed})
    config = config.model_copy(update={"sim": sim.model_copy(update={"feed": feed})})
    for first in range(0, count, _VIEWS_PER_BELT):
        conveyor, random = Conveyor(config, first_seed + first), np.random.default_rng(first_seed + first)
        camera = NoisyCamera(sim.camera, random)
        with closing(open_world("mujoco", conveyor.scene)) as world:
            for view in range(min(_VIEWS_PER_BELT, count - first)):
                travel = (view + 0.5) * _APART - conveyor.first_x
                conveyor.show(world, travel)
                colour = conveyor.develop(world.look().colour, sim.drive.speed * random.uniform(0, 1.3))
                yield camera.capture(Frame(0, colour)).colour, conveyor.labels(travel)
