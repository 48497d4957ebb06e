"""The true span: the curve that the conductor hangs in, and the objects that sway on it."""

import math
from dataclasses import dataclass

import numpy as np

from fod_ros.cells.line_clearer.config import CLASSES, GRAVITY, NEST, LineConfig, SimObject
from fod_ros.cells.line_clearer.span import Fitting
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import Array

HEIGHT = 22.0
# Half of what an object takes up of the conductor, where it is tied or caught.
TIE = 0.01
_APART = 1.2
_PLACING_TRIES = 200
_SURVEY_ERROR = 0.003


@dataclass
class Thing:
    """`cuts` counts the sweeps that it still takes. `fell` is when it came off, in s."""

    name: str
    kind: str
    at: float
    beside: bool
    cuts: int
    lean: float
    swing: float
    twist: float
    rate: float
    phase: float
    fell: float | None = None

    def roll(self, seconds: float) -> float:
        return self.lean + self.swing * math.sin(self.rate * seconds + self.phase)


class TrueLine:
    """The world's origin is on the ground, under the near end. `fittings` are where they really are."""

    def __init__(self, config: LineConfig, seed: int) -> None:
        random, span, scene = np.random.default_rng((seed, 10)), config.span, config.sim.span
        self.length, self.radius = span.length, span.diameter / 2
        self._bend, self._lowest = span.catenary
        self._origin = self._bend * math.asinh(-self._lowest / self._bend), math.hypot(self._bend, self._lowest)
        self.neighbour = float(random.choice((-1, 1)) * random.uniform(1.1, 1.6))
        self.fittings = [
            *(
                each.model_copy(update={"at": each.at + random.uniform(-1, 1) * _SURVEY_ERROR})
                for each in span.fittings
            ),
            *(Fitting(kind="clamp", at=place, length=0.2) for place in scene.unlisted),
        ]
        self.things: list[Thing] = []
        lean = scene.wind * random.uniform(-0.35, 0.35)
        for number, each in enumerate(_scattered(config, random) if scene.placed is None else scene.placed):
            loose = each.kind != NEST
            swing, twist, rate, phase = random.uniform((0.1, -0.6, 3, 0), (0.3, 0.6, 5, 6.3)).tolist()
            sway = lean * loose, swing * scene.wind * loose, twist, rate, phase
            self.things.append(Thing(f"object{number}", each.kind, each.at, each.beside, each.cuts, *sway))

    def slope(self, place: float) -> float:
        return (place - self._lowest) / self._bend

    def point(self, place: float, side: float = 0.0) -> Array:
        x, z = self._bend * math.asinh(self.slope(place)), math.hypot(self._bend, place - self._lowest)
        return np.array((x - self._origin[0], side, z - self._origin[1] + HEIGHT))

    def place_of(self, x: float) -> float:
        return self._lowest + self._bend * math.sinh((x + self._origin[0]) / self._bend)

    def pose(self, place: float, roll: float = 0.0) -> Array:
        """On the conductor's axis, with x along it."""
        return from_rpy(self.point(place).tolist(), (roll, -math.atan(self.slope(place)), 0))

    def lift(self, ahead: float, wheelbase: float) -> float:
        """How far the conductor's axis is above the line through a robot's wheels, at this x."""
        return (ahead**2 - wheelbase**2 / 4) / (2 * self._bend)

    def pose_of(self, thing: Thing, seconds: float) -> Array:
        tie = self.point(thing.at, self.neighbour * thing.beside)
        if thing.fell is not None:
            # Light things fall slowly.
            tie[2] -= GRAVITY / 4 * (seconds - thing.fell) ** 2
        beat = thing.rate * seconds + thing.phase
        swung = from_rpy(tie.tolist(), (thing.roll(seconds), thing.swing / 4 * math.sin(0.83 * beat), 0))
        return np.asarray(swung @ from_rpy((0, 0, 0), (0, 0, thing.twist + thing.swing * math.sin(0.41 * beat))))

    def clear_of_keep_outs(self, place: float) -> float:
        """Negative inside one."""
        return min((max(each.zone[0] - place, place - each.zone[1]) for each in self.fittings), default=math.inf)


def _scattered(config: LineConfig, random: np.random.Generator) -> list[SimObject]:
    """An object for which there is no room is left out."""
    span, scene = config.span, config.sim.span
    first, last = span.start + config.cutter.stance + 0.5, span.track[1] - (3.0 if scene.nest else 1.0)
    passed = [each for each in span.fittings if each.can_be_passed and each.at > first - 1]
    found = [SimObject(kind="nest", at=span.track[1] - 0.6)] * scene.nest

    def place(sort: str) -> float:
        if sort in ("anywhere", "beside") or not passed:
            return random.uniform(first + 2 * (sort == "beside"), max(last, first + 2))
        fitting = passed[random.integers(len(passed))]
        beyond = -random.uniform(0.2, 0.8) * fitting.keep_out if sort == "in" else TIE + random.uniform(0.055, 0.15)
        return float(fitting.at + random.choice((-1, 1)) * (fitting.length / 2 + fitting.keep_out + beyond))

    counts = {"in": scene.in_keep_out, "by": scene.by_keep_out, "anywhere": scene.objects, "beside": scene.beside}
    for sort in (sort for sort, count in counts.items() for _ in range(count)):
        beside = sort == "beside"
        for at in (place(sort) for _ in range(_PLACING_TRIES)):
            if first <= at <= last and all(abs(at - each.at) > _APART for each in found if each.beside == beside):
                cuts = 1 + (random.random() < scene.tough_share) * int(random.choice((1, 1, 2)))
                kind = CLASSES[random.integers(0 if beside else 1, len(CLASSES))]
                found.append(SimObject.model_validate({"kind": kind, "at": at, "beside": beside, "cuts": cuts}))
                break
    return sorted(found, key=lambda each: each.at)
