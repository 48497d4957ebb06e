"""Which gates act on a lump, and over what stretch of belt: enough of it to eject it, and little of its neighbours.

A footprint is a row of x, y and the two half-extents, and stands for the ellipse in that box.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fod_ros.cells.gangue_sorter.config import GatesConfig
from fod_ros.core.types import Array

# What a footprint may be off by, in m, and what its not being an ellipse does to a covered share.
_PLACE_ERROR, _SHAPE_ERROR = 0.0008, 0.03
# A gate acts if this share of its lane, or of the aim if that is narrower, is in the aim.
_IN_THE_LANE = 0.3
_STRIPS = 16
_ACROSS = (np.arange(_STRIPS) + 0.5) / _STRIPS * 2 - 1
_HALF_CHORDS = np.sqrt(1 - _ACROSS**2)
_TURNS = np.arange(8) * np.pi / 4
# The aims to choose from: the footprint itself, then shrunk and moved. Each is a scale, and a shift in half-extents.
_AIMS = np.array(
    [(scale, 0, 0) for scale in (1.0, 0.9, 0.8)]
    + [
        (scale, shift * np.cos(turn), shift * np.sin(turn))
        for scale, shift in ((0.9, 0.12), (0.8, 0.2), (0.95, 0.35))
        for turn in _TURNS
    ]
)
# With clean coal first, a lump lost counts for this much of one ejected, which only chooses among aims.
_HARM = 0.25


@dataclass(frozen=True)
class Aim:
    """For each gate, the x at which its stretch begins and ends. `grazes` is the share covered of each neighbour."""

    gates: Array
    fronts: Array
    backs: Array
    grazes: Array


class Aiming:
    def __init__(self, config: GatesConfig, spares_first: bool) -> None:
        self._config, self._spares_first = config, spares_first
        lingers = config.each("close_delay_ms") - config.each("open_delay_ms")
        self._least_time = np.maximum(config.each("min_pulse_ms") + lingers, 0)

    def reach(self, speed: float) -> Array:
        """How far beyond a footprint a pulse may act, along the belt and across it."""
        return np.array((speed * self._least_time.max() / 2 + self._config.margin, self._config.pitch))

    def is_in_reach(self, lump: Array) -> bool:
        return bool(abs(lump[1] - self._config.centre) < self._config.count * self._config.pitch / 2)

    def aim(self, lump: Array, neighbours: Array, grazed: Array, speed: float) -> Aim | None:
        """`grazed` is what earlier pulses have covered of each neighbour. None if yield comes first and forbids it."""
        config = self._config
        aims = _AIMS if len(neighbours) else _AIMS[:1]
        first, last = (self._lane(lump[1] + side * 1.3 * lump[3]) for side in (-1, 1))
        gates = np.arange(max(first, 0), min(last, config.count - 1) + 1)
        fronts, backs = self._stretches(lump, aims, gates, speed)
        best, grazes = 0, np.zeros((1, 0))
        if len(neighbours):
            everyone = np.vstack((lump, neighbours))
            covers, doubt = self._covers(everyone, gates, fronts, backs), _SHAPE_ERROR + _PLACE_ERROR / everyone[:, 2]
            ejects, grazes = expit((covers[:, 0] - config.eject_cover) / doubt[0]), covers[:, 1:]
            lost, lost_anyway = (expit((each - config.spare_cover) / doubt[1:]) for each in (grazed + grazes, grazed))
            harm = (lost - lost_anyway).sum(axis=1)
            allowed = (harm < 0.5) & (ejects > 0.5) if self._spares_first else ejects >= min(0.5, ejects.max())
            if not allowed.any():
                return None
            best = int(np.where(allowed, ejects - (1 if self._spares_first else _HARM) * harm, -np.inf).argmax())
        acts = fronts[best] > backs[best]
        return Aim(gates[acts], fronts[best, acts], backs[best, acts], grazes[best])

    def _lane(self, y: float) -> int:
        return int((y - self._config.right_edge) // self._config.pitch)

    def _stretches(self, lump: Array, aims: Array, gates: Array, speed: float) -> tuple[Array, Array]:
        """Aims x gates. Both are the same where a gate does not act."""
        config, (along, across) = self._config, lump[2:, None, None] * aims[:, :1]
        x, y = (lump[:2] + aims[:, 1:] * lump[2:]).T[..., None]
        right = config.right_edge + gates * config.pitch - y
        left = right + config.pitch
        inside = np.minimum(left, across) - np.maximum(right, -across)
        acts = inside >= _IN_THE_LANE * np.minimum(config.pitch, 2 * across)
        nearest = np.maximum(np.maximum(right, -left), 0) / across
        half = np.maximum(along * np.sqrt(np.maximum(1 - nearest**2, 0)), speed * self._least_time[gates] / 2)
        return x + (half + config.margin) * acts, x - half * acts

    def _covers(self, lumps: Array, gates: Array, fronts: Array, backs: Array) -> Array:
        """Aims x lumps: the share of each footprint that is acted on."""
        x, y, along, across = lumps.T[..., None]
        lanes = ((y + across * _ACROSS - self._config.right_edge) // self._config.pitch).astype(int) - gates[0]
        is_served, lanes, half = (
            (lanes >= 0) & (lanes < len(gates)),
            lanes.clip(0, len(gates) - 1),
            along * _HALF_CHORDS,
        )
        shared = np.minimum(fronts[:, lanes], x + half) - np.maximum(backs[:, lanes], x - half)
        return np.asarray((np.maximum(shared, 0) * is_served).sum(axis=2) / (2 * half.sum(axis=1)))
