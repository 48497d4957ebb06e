"""Seeded lumps, laid out on the belt. x runs downstream, so later lumps lie at lower x."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from fod_ros.cells.gangue_sorter.simulated.config import FeedConfig
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array

CLASSES = ("coal", "gangue")
_DENSITIES = np.array((1400.0, 2400.0))
_AXES = np.array((1.0, 0.8, 0.6))
_CORNERS = 22
_APART = 0.003
_TRIES = 400
# A lump that finds no room may lie this much further back, m.
_SLIP = 0.6
_STRIPS = 32
# Outlines are kept as their reach in each of these directions, which makes gaps and contacts a few array operations.
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))
_QUARTER = len(_ANGLES) // 4


@dataclass(frozen=True)
class Stones:
    """The distinct lumps, each about its own middle. A long feed shows each several times, turned anew."""

    axes: Array
    corners: Array
    class_ids: Array

    def facets(self, index: int) -> Array:
        """Triangles x 3 x 3, wound outwards."""
        hull = ConvexHull(self.corners[index])
        triangles = hull.points[hull.simplices]
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        outwards = (normals * hull.equations[:, :3]).sum(axis=1) > 0
        return np.asarray(np.where(outwards[:, None, None], triangles, triangles[:, ::-1]))


@dataclass(frozen=True)
class Feed:
    """A row for each lump. `reach` is how far its outline extends from `xy` in each direction."""

    stones: Stones
    stone_ids: Array
    xy: Array
    yaw: Array
    reach: Array

    def __len__(self) -> int:
        return len(self.xy)

    @cached_property
    def class_ids(self) -> Array:
        return np.asarray(self.stones.class_ids[self.stone_ids])

    @cached_property
    def masses(self) -> Array:
        return np.asarray(np.pi / 6 * self.stones.axes[self.stone_ids].prod(axis=1) * _DENSITIES[self.class_ids])

    @cached_property
    def low(self) -> Array:
        return np.asarray(self.xy - self.reach[:, (2 * _QUARTER, 3 * _QUARTER)])

    @cached_property
    def high(self) -> Array:
        return np.asarray(self.xy + self.reach[:, (0, _QUARTER)])

    @cached_property
    def strips(self) -> tuple[Array, Array, Array]:
        """Each footprint as thin strips along the belt: their y, and the x at which each begins and ends."""
        y = self.low[:, 1:] + (self.high - self.low)[:, 1:] * (np.arange(_STRIPS) + 0.5) / _STRIPS
        begins, ends = np.full(y.shape, -np.inf), np.full(y.shape, np.inf)
        for (along, across), reach in zip(_DIRECTIONS, self.reach.T, strict=True):
            if abs(along) > 1e-6:
                limit = self.xy[:, :1] + (reach[:, None] - (y - self.xy[:, 1:]) * across) / along
                begins, ends = (begins, np.minimum(ends, limit)) if along > 0 else (np.maximum(begins, limit), ends)
        return y, begins, ends

    def poses(self, rows: Array, travel: float) -> Array:
        poses, cos, sin = np.tile(np.eye(4), (len(rows), 1, 1)), np.cos(self.yaw[rows]), np.sin(self.yaw[rows])
        poses[:, 0, 0], poses[:, 0, 1], poses[:, 1, 0], poses[:, 1, 1] = cos, -sin, sin, cos
        poses[:, :2, 3] = self.xy[rows] + (travel, 0)
        poses[:, 2, 3] = self.stones.axes[self.stone_ids[rows], 2] / 2
        return poses

    def between(self, least: float, most: float) -> Array:
        return np.flatnonzero((self.high[:, 0] > least) & (self.low[:, 0] < most))


def lay_feed(config: FeedConfig, speed: float, width: float, first_x: float, random: np.random.Generator) -> Feed:
    count, per_metre = max(1, round(config.rate * config.seconds)), config.rate / speed
    distinct = min(count, max(1000, round(12 * per_metre)))
    stones = _break_stones(config, distinct, random)
    # Shuffled in halves, so that a stone is never needed in two places at once.
    halves = np.array_split(np.arange(distinct), 2) * -(-count // distinct)
    stone_ids = np.concatenate([random.permutation(half) for half in halves])[:count]
    yaw = random.uniform(0, 2 * np.pi, count)
    nominal = first_x - np.sort(random.uniform(0, count / per_metre, count))
    xy, reach = np.empty((count, 2)), np.empty((count, len(_ANGLES)))
    joins = config.touching_share / (2 - config.touching_share)
    has_partner, longest = True, config.length[1]
    for row, stone in enumerate(stone_ids):
        turned = _ANGLES - yaw[row]
        reach[row] = (stones.corners[stone, :, :2] @ (np.cos(turned), np.sin(turned))).max(axis=0)
        recent = slice(int(np.searchsorted(-nominal, -nominal[max(row - 1, 0)] - 4 * longest - _SLIP)), row)
        # The distance between two middles at which the outlines meet, in each direction.
        contact = reach[recent] + np.roll(reach[row], 2 * _QUARTER)
        has_partner = not has_partner and len(contact) > 0 and random.random() < joins
        xy[row], has_partner = _place(nominal[row], reach[row], xy[recent], contact, has_partner, width, random)
    return Feed(stones, stone_ids, xy, yaw, reach)


def _place(
    x: float, reach: Array, others: Array, contact: Array, touches: bool, width: float, random: np.random.Generator
) -> tuple[Array, bool]:
    """A free place: against the last of the others if it `touches` and there is room, or else near x."""
    least_y, most_y = reach[3 * _QUARTER] - width / 2, width / 2 - reach[_QUARTER]
    for attempt in range(_TRIES if least_y < most_y else 0):
        touches = touches and attempt < 20
        if touches:
            heading = _DIRECTIONS[random.integers(len(_ANGLES))]
            place = others[-1] + heading * (contact[-1] / (_DIRECTIONS @ heading).clip(1e-9)).min()
        else:
            place = np.array((x - random.uniform(0, _SLIP * (attempt / _TRIES) ** 2), random.uniform(least_y, most_y)))
        gaps = ((place - others) @ _DIRECTIONS.T - contact).max(axis=1)
        if least_y <= place[1] <= most_y and (gaps[: len(gaps) - touches] > _APART).all():
            return place, touches
    raise InputError("The lumps do not fit on the belt in one layer. Lower sim.feed.rate or sim.feed.length.")


def _break_stones(config: FeedConfig, count: int, random: np.random.Generator) -> Stones:
    gangue = round(count * config.gangue_share)
    # One length from each equal slice of the distribution, so that every seed carries about the same tonnage.
    shares = np.concatenate([(np.arange(n) + random.random(n)) / max(n, 1) for n in (count - gangue, gangue)])
    least, most = np.power(config.length, 1 - config.exponent)
    lengths = (least + shares * (most - least)) ** (1 / (1 - config.exponent))
    axes = lengths[:, None] * _AXES * (1 + random.uniform(-0.12, 0.12, (count, 3)) * (0, 1, 1))
    index = np.arange(_CORNERS) + 0.5
    z, turn = 1 - 2 * index / _CORNERS, np.pi * (1 + 5**0.5) * index
    ball = np.column_stack((np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z))
    corners = ball + random.normal(0, 0.3, (count, _CORNERS, 3))
    corners *= random.uniform(0.85, 1, (count, _CORNERS, 1)) / np.linalg.norm(corners, axis=2, keepdims=True)
    low, high = corners.min(axis=1, keepdims=True), corners.max(axis=1, keepdims=True)
    corners = ((corners - low) / (high - low) - 0.5) * axes[:, None]
    order = random.permutation(count)
    return Stones(axes[order], corners[order], (np.arange(count) >= count - gangue).astype(int)[order])
