"""A scripted operator, who refuses some objects and answers late for others, and would even approve a nest."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.readings import Approval
from fod_ros.cells.line_clearer.simulated.line import Thing, TrueLine
from fod_ros.core.types import nanoseconds


class Operator:
    def __init__(self, config: LineConfig, line: TrueLine, seed: int) -> None:
        self._config, self._random, habits = config, np.random.default_rng((seed, 13)), config.sim.operator
        self.refused = {each.name for each in line.things if self._random.random() < habits.refuses}
        self._late = {each.name for each in line.things if self._random.random() < habits.late}
        self._waiting: list[tuple[int, Mapping[str, Any], Thing | None]] = []

    def ask(self, now: int, request: Mapping[str, Any], shown: Thing | None) -> None:
        """`shown` is what the request's photo really shows."""
        if not self._config.sim.operator.answers:
            return
        delay = self._random.uniform(min(thinks := self._config.sim.operator.thinks), max(thinks))
        if shown and shown.name in self._late:
            self._late.remove(shown.name)
            delay += self._config.approval.patience
        self._waiting.append((now + nanoseconds(delay), request, shown))
        self._waiting.sort(key=lambda each: each[0])

    def answer(self, now: int) -> Approval | None:
        if not self._waiting or self._waiting[0][0] > now:
            return None
        _, request, shown = self._waiting.pop(0)
        approves = shown is not None and not shown.beside and shown.name not in self.refused
        return Approval.answering(request, now, approves, "the scripted operator")
