"""Noisy truth in place of pictures: what the detector and stereo would make of the line, errors included."""

import math

import numpy as np

from fod_ros.cells.line_clearer.config import CLASSES, NEST, LineConfig
from fod_ros.cells.line_clearer.readings import Conductor
from fod_ros.cells.line_clearer.sight import Sight, Sighting, Trace
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.core.camera import Camera
from fod_ros.core.types import Detections
from fod_ros.sim.noisy_truth import Glimpse

_MISSED, _MISTAKEN, _UNSEEN_STATIONS = 0.1, 0.2, 0.02
_DISPARITY_NOISE, _SHAPE_NOISE, _TURN_NOISE = 0.3, 0.02, 0.001
_DROP, _HALF = 0.35, 0.2
_NO_BOXES = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, int))


class Glimpses:
    """Haze limits the sight of each run to somewhere between 2.5 m and the camera's range."""

    def __init__(self, config: LineConfig, line: TrueLine, camera: Camera, seed: int) -> None:
        assert config.camera.mount
        random, self._line, self._camera = np.random.default_rng((seed, 14)), line, camera
        self._eye, self._range = config.camera.mount.xyz[0], config.camera.max_range
        self._disparity = camera.matrix[0, 0] * config.sim.camera.baseline
        self._stations = self._eye + np.geomspace(0.3, random.uniform(2.5, max(self._range, 2.5)), 56)
        self._biases = random.normal(0, _SHAPE_NOISE, len(line.things)).tolist()
        self._hiders = [each.ends for each in line.fittings]
        self._hiders += [
            (each.at - _HALF, each.at + _HALF) for each in line.things if each.kind == NEST and not each.beside
        ]
        self._hiders.append((line.length, math.inf))

    def glimpse(self, now: int, seconds: float, place: float, is_knocked: bool, random: np.random.Generator) -> Glimpse:
        stations, line = self._stations, self._line
        seen = random.random(len(stations)) >= (1 if is_knocked else _UNSEEN_STATIONS)
        for start, end in self._hiders:
            if start - place < stations[-1] and end > place:
                seen &= (stations < start - place - 0.03) | (stations > (end - place) * 1.05)
        left, up = random.normal(0, _TURN_NOISE, 2).tolist()
        trace = Trace(stations, 2 * seen - 1, Conductor() if is_knocked else Conductor(left, up, 1.2 * _TURN_NOISE))
        sightings = []
        for thing, bias in zip(line.things, self._biases, strict=True):
            ahead, side = thing.at - place - self._eye, line.neighbour * thing.beside
            if thing.fell is not None or not 0.6 + 1.2 * abs(side) < ahead < self._range or random.random() < _MISSED:
                continue
            sigma, roll = math.hypot(_DISPARITY_NOISE * ahead**2 / self._disparity, _SHAPE_NOISE), thing.roll(seconds)
            (x, y, z), drop = random.normal(0, (sigma, 0.02, 0.02)).tolist(), _DROP * (thing.kind != NEST)
            x += self._eye + ahead + bias - drop * line.slope(place)
            # Now and then a nest passes for something else, and other things for each other.
            class_id = int(random.integers(1, 4)) if random.random() < _MISTAKEN else CLASSES.index(thing.kind)
            xyz = x, y + side + drop * math.sin(roll), z - drop * math.cos(roll)
            sightings.append(Sighting(class_id, xyz, sigma, (_HALF, _HALF), (4, 4, 12, 12)))
        pixels = np.frombuffer(random.bytes(32 * 32), np.uint8).reshape(32, 32)
        return Glimpse(now, _NO_BOXES, Sight(sightings, trace, self._camera, pixels))
