"""The simulated machine as its drivers would show it: commands in, late and noisy readings out."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fod_ros.core.machine import Reading
from fod_ros.core.trajectory import Trajectory, Waypoints
from fod_ros.core.types import SECOND, Frame, Truth, nanoseconds
from fod_ros.sim.faults import START, Timeline
from fod_ros.sim.scenario import Scenario
from fod_ros.sim.sensors import NoisyCamera, knocked
from fod_ros.sim.world import World

STEP = SECOND // 200
FEEDBACK_PERIOD = SECOND // 50


class Rig:
    def __init__(
        self, scenario: Scenario, world: World, seed: int, gives_depth: bool = True, faults: Timeline | None = None
    ) -> None:
        self.now = START
        self.scenario, self.world = scenario, world
        self.faults = scenario.faults = faults or Timeline()
        self.on_truth: Callable[[Truth], None] | None = None
        self._config, self._gives_depth = scenario.config, gives_depth
        self._random = np.random.default_rng((seed, 1))
        self._camera = NoisyCamera(self._config.camera, self._random) if self._config.perception == "camera" else None
        self._frames_due = 0
        self._frames: deque[Reading] = deque()
        self._commands: list[tuple[int, str, Any]] = []

    @property
    def seconds(self) -> float:
        return (self.now - START) / SECOND

    def command(self, name: str, value: Any) -> None:
        """One of `Commands.parts`."""
        if (delay := self.faults.transit(name)) is not None:
            due = self.now + delay + nanoseconds(self._config.machine.command_latency_ms / 1000)
            # A link keeps its order.
            due = max((due, *(earlier for earlier, other, _ in self._commands if other == name)))
            self._commands.append((due, name, Waypoints.of(value) if isinstance(value, Trajectory) else value))

    def advance(self) -> list[Reading]:
        """Moves on by one STEP, and gives the readings that arrive then."""
        self.now += STEP
        now, scenario = self.now, self.scenario
        self.faults.advance(now)
        waiting, self._commands = self._commands, [each for each in self._commands if each[0] > now]
        for due, name, value in waiting:
            if due <= now:
                scenario.obey(now, name, value)
        scenario.advance(now, STEP / SECOND, self.world)

        is_due = self.seconds * self._config.camera.rate >= self._frames_due
        self._frames_due += is_due
        if scenario.exposes(now, is_due):
            self._frames.append(self._capture(self._camera) if self._camera else scenario.glimpse(now, self._random))
        readings = scenario.feedback(now, self._random) if now % FEEDBACK_PERIOD == 0 else []
        if self._frames and now - self._frames[0].stamp >= nanoseconds(self._config.camera.latency_ms / 1000):
            readings.append(self._frames.popleft())
        return self.faults.carry(now, readings)

    def close(self) -> None:
        self.scenario.close()
        self.world.close()

    def _capture(self, camera: NoisyCamera) -> Frame:
        self.scenario.pose_for_picture(self.now, self.world)
        exact = self.world.look(self.now)
        if self.on_truth:
            self.on_truth(self.scenario.truth(exact))
        frame = self.scenario.develop(exact)
        frame = frame if self._gives_depth else replace(frame, depth=None)
        turn = self.faults.knock
        return camera.capture(knocked(frame, self.scenario.scene.camera, turn) if turn else frame)
