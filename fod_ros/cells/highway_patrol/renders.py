"""Labelled renders of the road region, at full resolution, to train a detector on."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.optics import through_a_lens
from fod_ros.cells.highway_patrol.road import LANE, LEAD_IN
from fod_ros.cells.highway_patrol.scenery import Highway
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array, Detections
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.sensors import NoisyCamera

# Far from any seed that a person would simulate with, so that no model is tested on roads it has seen.
_FIRST_SEED = 1_000_000
_VIEWS_PER_ROAD = 24
_LABELLED_TO = 55.0


def renders(config: HighwayConfig, count: int) -> Iterator[tuple[Array, Detections]]:
    """Each road is as sim.road says, so raise its objects_per_km for pictures that teach more."""
    lens = config.sim.camera
    corners = np.multiply(config.detector.region or (0, 0, 1, 1), (lens.width, lens.height) * 2).round().astype(int)
    left, top, right, bottom = corners
    for first in range(0, count, _VIEWS_PER_ROAD):
        highway, random = Highway(config, _FIRST_SEED + first), np.random.default_rng(first)
        road, scene, sensor = highway.road, replace(highway.scene, baseline=0), NoisyCamera(lens, random)
        with closing(MujocoWorld(scene)) as world:
            for along in np.linspace(LEAD_IN - 10, road.end - 25, _VIEWS_PER_ROAD)[: count - first]:
                shift = (0, random.uniform(-1, 1.5), random.uniform(-0.5, 0.2))
                base = road.pose(along) @ from_rpy(shift, random.normal(0, (0.015, 0.012, 0.04)).tolist())
                world.place_robot(base, {})
                for number, body in enumerate(scene.bodies):
                    ahead = random.uniform(5, 60) + 60 * (number // 2) + 12 * (number % 2)
                    world.remove(body.name)
                    if random.random() < 0.4:
                        world.place([body.name], road.pose(along + ahead, LANE * (1 - number % 2))[None])
                exact = world.look()
                found = highway.labels(
                    highway.objects + highway.mileposts, base @ scene.camera_pose, exact, _LABELLED_TO
                )
                boxes = found.boxes.clip((left, top) * 2, (right, bottom) * 2) - (left, top) * 2
                kept = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) > 0.3 * (
                    found.boxes[:, 2:] - found.boxes[:, :2]
                ).prod(1)
                picture = sensor.capture(through_a_lens(replace(exact, depth=None))).colour
                yield picture[top:bottom, left:right], replace(found, boxes=boxes).only(kept)
