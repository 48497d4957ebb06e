"""The learning rate and the momentum, at each point of a run."""

import math

from fod_ros.training.recipe import Optimisation

_COLD_RATE = 0.05
_FINAL_RATE = 0.01


def rate_and_momentum(recipe: Optimisation, progress: float, step: int) -> tuple[float, float]:
    warmth = progress / recipe.warm_up if recipe.warm_up else 1.0
    warmth = min(1.0, max(warmth, step / (recipe.warm_up_steps or math.inf)))
    cold_momentum = recipe.warm_up_momentum or recipe.momentum
    rate = recipe.rate * min(1.0, _COLD_RATE + warmth) * _decay(recipe, progress)
    return rate, cold_momentum + warmth * (recipe.momentum - cold_momentum)


def _decay(recipe: Optimisation, progress: float) -> float:
    if recipe.schedule == "step":
        return math.prod(0.1 for drop in recipe.drops if progress >= drop)
    if recipe.schedule == "restarts":
        # Counted in first cycles, and from 1, cycle n runs from 2 ** n to 2 ** (n + 1).
        position = 1 + progress * (2**recipe.cycles - 1)
        progress = position / 2 ** min(int(math.log2(position)), recipe.cycles - 1) - 1
    return _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2
