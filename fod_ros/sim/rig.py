"""The simulated machine as its drivers would show it: commands in, late and noisy readings out."""

from collections import deque
from collections.abc import Callable, Mapping

import numpy as np

from fod_ros.core.machine import STOP_CIRCUIT_CLOSED, Inputs, Joints, Odometry
from fod_ros.core.types import SECOND, Frame, Truth, nanoseconds
from fod_ros.sim.actuators import Waypoints
from fod_ros.sim.scenario import Scenario
from fod_ros.sim.scene import World
from fod_ros.sim.sensors import NoisyCamera

STEP = SECOND // 200
FEEDBACK_PERIOD = SECOND // 50
# A stamp of zero means "unset" in ROS, so time starts later.
START = SECOND
Reading = Frame | Joints | Odometry | Inputs


class Rig:
    def __init__(self, scenario: Scenario, world: World, seed: int) -> None:
        self.now = START
        self.scenario, self.world = scenario, world
        self.stop_circuit_closed = True
        self.on_truth: Callable[[Truth], None] | None = None
        self._config = scenario.config
        self._random = np.random.default_rng((seed, 1))
        self._camera = NoisyCamera(self._config.camera, self._random)
        self._frames_taken = 0
        self._frames: deque[Frame] = deque()
        self._commands: deque[tuple[int, Callable[[], None]]] = deque()

    @property
    def seconds(self) -> float:
        return (self.now - START) / SECOND

    def command_arm(self, points: Waypoints) -> None:
        self._send(lambda: self.scenario.arm.command(points))

    def command_speed(self, speed: float) -> None:
        self._send(lambda: self.scenario.platform.command(self.now, speed))

    def command_outputs(self, values: Mapping[str, bool]) -> None:
        self._send(lambda: self.scenario.outputs.command(self.now, values))

    def advance(self) -> list[Reading]:
        """Moves on by one STEP, and gives the readings that arrive then."""
        self.now += STEP
        scenario, seconds = self.scenario, STEP / SECOND
        while self._commands and self._commands[0][0] <= self.now:
            self._commands.popleft()[1]()
        scenario.arm.advance(self.now, seconds)
        scenario.platform.advance(self.now, seconds)
        self.world.place_robot(
            scenario.platform.pose, dict(zip(scenario.joint_names, scenario.arm.positions, strict=True))
        )
        inputs = scenario.advance(self.now, seconds, self.world)

        if self.seconds * self._config.camera.rate >= self._frames_taken:
            self._frames_taken += 1
            colour, depth = self.world.look()
            scenario.saw(depth)
            if self.on_truth:
                self.on_truth(scenario.truth(self.now, depth))
            self._frames.append(self._camera.capture(self.now, colour, depth))
        readings: list[Reading] = []
        if self.now % FEEDBACK_PERIOD == 0:
            pose = scenario.platform.pose
            pose[:2, 3] += self._random.normal(0, self._config.machine.odometry_noise, 2)
            readings += [
                Odometry(self.now, pose, scenario.platform.speed),
                Inputs(self.now, {**inputs, STOP_CIRCUIT_CLOSED: self.stop_circuit_closed}),
                Joints(self.now, scenario.arm.positions),
            ]
        if self._frames and self.now - self._frames[0].stamp >= nanoseconds(self._config.camera.latency_ms / 1000):
            readings.append(self._frames.popleft())
        return readings

    def _send(self, deliver: Callable[[], None]) -> None:
        self._commands.append((self.now + nanoseconds(self._config.machine.command_latency_ms / 1000), deliver))
