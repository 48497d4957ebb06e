"""The simulated robot: wheels that slip, a spring brake, a tool, a cutter behind two relays, and a battery."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer import config as io
from fod_ros.cells.line_clearer.config import ACTUATORS, GRAVITY, LineConfig
from fod_ros.cells.line_clearer.simulated.line import TrueLine
from fod_ros.core.types import SECOND, nanoseconds
from fod_ros.sim.actuators import Outputs, ServoArm
from fod_ros.sim.faults import Timeline
from fod_ros.sim.rig import FEEDBACK_PERIOD
from fod_ros.sim.world import Physics

AXLES, WHEEL_RADIUS = ("front_axle", "rear_axle"), 0.05
BRAKE_LAG = 0.08
_MOTOR_ACCELERATION, _BRAKE_DECELERATION = 1.2, 2.5
# The wheels turn faster than the robot goes by this share of the pull, over the weight.
_CREEP = 0.04
_WEAR = 0.004
_ROLLING = 0.02
# What it really draws, as a share of the configured worst case.
_THRIFT = 0.8
_EFFICIENCY = 0.7
_SERVO_SETTLES = SECOND // 5


class Mechanism:
    """`place` and `speed` are the truth; `odometer` and `wheel_speed` are what the wheels make of it."""

    def __init__(self, config: LineConfig, line: TrueLine, joint_names: Sequence[str], seed: int) -> None:
        random = np.random.default_rng((seed, 12))
        self._config, self._line, self._joint_names = config, line, joint_names
        self.place, self._wear = config.span.start + random.uniform(-0.02, 0.02), random.uniform(-_WEAR, _WEAR)
        self.speed = self.wheel_speed = self.odometer = self.tool_speed = self._wanted = self._brake_timer = 0.0
        self.is_braked, self.relay, self.is_cutting = True, False, False
        self.capacity = 3600 * config.battery.capacity_wh
        self.joules = config.sim.span.charge * self.capacity
        self.servo = ServoArm(config.sim.machine, np.array(config.arm.home, float), config.arm.max_velocity)
        self.outputs = Outputs(config.sim.machine)
        self._lapses = self._servo_rests = 0
        self._stuck: list[str] = []
        self.base = line.pose(self.place)

    def obey(self, now: int, name: str, command: Any) -> None:
        if name == "outputs":
            self.outputs.command(now, command)
        elif name == "speed":
            self._wanted, self._lapses = command, now + nanoseconds(self._config.sim.machine.command_timeout)
        else:
            self.servo.command(now, command)
            self._servo_rests = max(now, int(command.times[-1]) + now * (not command.is_stamped)) + _SERVO_SETTLES

    def advance(self, now: int, seconds: float, faults: Timeline, physics: Physics | None) -> None:
        stuck = [part for part in ACTUATORS if faults.is_stuck(part)] if now % FEEDBACK_PERIOD == 0 else self._stuck
        self._stuck = stuck
        is_on, is_alive = self.outputs.is_on, self.joules > 0
        if "cutter" not in stuck:
            self.relay = is_on(io.CUTTER, now)
        self.is_cutting = self.relay and is_alive and is_on(io.TOOL_POWER, now)
        obeys = self.is_braked != (is_alive and is_on(io.BRAKE_RELEASE, now))
        self._brake_timer = 0.0 if obeys or "brake" in stuck else self._brake_timer + seconds
        if self._brake_timer >= BRAKE_LAG:
            self.is_braked = not self.is_braked
        posture, self.tool_speed = self.servo.positions, 0.0
        if "tool" in stuck:
            self._servo_rests = max(self._servo_rests, now + SECOND)
        elif now <= self._servo_rests or physics:
            self.servo.advance(now, seconds)
        slope, before = self._line.slope(self.place), self.speed
        self._turn_wheels(now, seconds, "drive" in stuck)
        if physics:
            self._ride(seconds, physics)
        elif self.speed or self.wheel_speed:
            self._roll(seconds, slope)
        if self.servo.positions is not posture:
            self.tool_speed = math.dist(self.servo.positions.tolist(), posture.tolist()) / seconds
        battery, lifting = self._config.battery, (GRAVITY * slope + (self.speed - before) / seconds) * self.speed
        watts = battery.idle_watts + battery.joules_per_metre * abs(self.speed) + battery.cutter_watts * self.is_cutting
        self.joules -= (_THRIFT * watts + battery.mass * max(lifting, 0) / _EFFICIENCY) * seconds

    def _turn_wheels(self, now: int, seconds: float, is_stuck: bool) -> None:
        """A stuck drive keeps its speed. The brake also cuts the motor."""
        wanted = 0.0 if self.is_braked or now > self._lapses or self.joules <= 0 else self._wanted
        change = seconds * (_BRAKE_DECELERATION if self.is_braked else 0 if is_stuck else _MOTOR_ACCELERATION)
        self.wheel_speed = min(max(wanted, self.wheel_speed - change), self.wheel_speed + change)

    def _roll(self, seconds: float, slope: float) -> None:
        """The robot follows its wheels as far as their grip allows, and skids beyond that."""
        grip, gravity = self._config.sim.span.grip * GRAVITY * seconds, GRAVITY * slope * seconds
        pull = slope + math.copysign(_ROLLING, self.wheel_speed)
        rolling = self.wheel_speed * (1 + self._wear) - abs(self.wheel_speed) * _CREEP * pull
        self.speed = min(max(rolling, self.speed - gravity - grip), self.speed - gravity + grip)
        self.place += self.speed * seconds
        self.odometer += self.wheel_speed * seconds

    def _ride(self, seconds: float, physics: Physics) -> None:
        aims = dict(zip(self._joint_names, self.servo.positions.tolist(), strict=True))
        physics.step(seconds, aims, dict.fromkeys(AXLES, self.wheel_speed / WHEEL_RADIUS))
        joints, self.base = physics.joint_positions([AXLES[0], *self._joint_names]), physics.base_pose()
        place = self._line.place_of(self.base[0, 3])
        self.speed += ((place - self.place) / seconds - self.speed) / 4
        self.place, self.odometer, self.servo.positions = place, float(joints[0]) * WHEEL_RADIUS, joints[1:]
