"""Which boll to pick next, and how fast the platform may go. Positions are in the base frame."""

from functools import cache
from itertools import permutations

import numpy as np

from fod_ros.core.types import Array

_LOOK_AHEAD = 6
# Metres of travel worth spending to move a boll one place up the order, per metre that it trails.
_URGENCY = 0.3
_EDGE_MARGIN = 0.03


@cache
def _orders(count: int) -> Array:
    return np.array(list(permutations(range(count))))


def next_boll(nozzle: Array, bolls: Array) -> int:
    """The first of the shortest tour through the bolls that will leave reach soonest."""
    trailing = np.argsort(bolls[:, 0], kind="stable")[:_LOOK_AHEAD]
    places, orders = bolls[trailing], _orders(len(trailing))
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    travel = np.linalg.norm(places - nozzle, axis=1)[orders[:, 0]] + apart[orders[:, :-1], orders[:, 1:]].sum(axis=1)
    delay = -places[orders, 0] @ np.arange(len(trailing))
    return int(trailing[orders[(travel + _URGENCY * delay).argmin(), 0]])


def keeping_speed(along: Array, rear_edge: float, cycle: float, acceleration: float) -> float:
    """The speed at which every waiting boll, taken from the rear with a cycle to spare, is still in reach."""
    room = (np.sort(along) - rear_edge - _EDGE_MARGIN).clip(0)
    in_turn = room / (cycle * np.arange(2, len(room) + 2))
    return float(np.minimum(in_turn, np.sqrt(acceleration * room)).min(initial=np.inf))
