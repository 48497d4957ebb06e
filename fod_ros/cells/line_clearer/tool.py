"""The tool: a hot wire across the line, on slides along x, y and z. It moves in strokes that each end at rest."""

import math

import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.core.errors import InputError
from fod_ros.core.trajectory import KNOT_SECONDS, Trajectory
from fod_ros.core.types import Array
from fod_ros.motion.arm import HORIZON, LEAD, Arm
from fod_ros.motion.description import robot_description

Point = tuple[float, float, float]
# The blade is where it should be, and so is stowed or lowered, when it is this near, in m.
IN_PLACE = 0.01
# Each retry sweeps this much farther either way, in m.
WIDENING = 0.04
# The greatest speed, acceleration and jerk of a least-jerk move over a unit of length, in a unit of time.
_PEAKS = (1.875, 5.78, 60.0)
_LONGEST = HORIZON - LEAD - 2


class Tool:
    """Points are the blade's middle, in the base frame."""

    def __init__(self, config: LineConfig) -> None:
        self.description = robot_description(config.arm, config.frames.base, config.camera)
        self.arm = arm = Arm(config.arm, self.description)
        count = len(arm.joint_names)
        tips = np.array([arm.kinematics.tool(posture)[0] for posture in np.vstack((np.zeros(count), np.eye(count)))])
        if count != 3 or not np.allclose(tips[1:] - tips[0], np.eye(3), atol=1e-4):
            raise InputError(
                "arm.urdf must lead to arm.tip by three prismatic joints: along x, y and z, in that order."
            )
        self._origin: Array = tips[0]
        self.stowed, self.low, self.high = map(self.blade, (arm.home, arm.limits.lower, arm.limits.upper))
        widest = config.cutter.sweep + config.cutter.retries * WIDENING
        if not self.stowed[0] <= config.cutter.stance - widest < config.cutter.stance + widest <= self.high[0]:
            raise InputError(
                f"The blade reaches from x = {self.stowed[0]:g} to {self.high[0]:g} m, so it cannot sweep {widest:g} m "
                "either side of cutter.stance. Change that, or cutter.sweep."
            )
        if not self.stowed[2] + IN_PLACE < -config.span.diameter / 2 - config.cutter.gap < self.high[2]:
            raise InputError("The blade must be stowed below cutter.gap, and reach up to it. Check arm.home.")

    def blade(self, positions: Array) -> Point:
        x, y, z = (positions + self._origin).tolist()
        return x, y, z

    def is_stowed(self, blade: Point) -> bool:
        return math.dist(blade, self.stowed) <= IN_PLACE

    def is_raised(self, blade: Point) -> bool:
        return blade[2] > self.stowed[2] + IN_PLACE

    def stroke(self, knot: int, start: Array, goal: Point, speed: float = math.inf) -> tuple[Trajectory, bool]:
        """From these joint positions, straight towards the goal for at most a second; and whether it gets there."""
        limits = self.arm.usable_limits
        way = np.clip(goal - self._origin, limits.lower, limits.upper) - start
        most = (min(speed, float(limits.velocity.min())), limits.acceleration, limits.jerk)
        rules = [(limit / peak, order) for order, (limit, peak) in enumerate(zip(most, _PEAKS, strict=True), start=1)]
        longest = min(rate * (_LONGEST * KNOT_SECONDS) ** order for rate, order in rules)
        length = float(np.abs(way).max())
        strokes = max(1, math.ceil(length / longest))
        seconds = max((length / strokes / rate) ** (1 / order) for rate, order in rules)
        knots = max(1, math.ceil(seconds / KNOT_SECONDS))
        share = (np.arange(-LEAD - 2, knots + 3) / knots).clip(0, 1)[:, None]
        control = start + way / strokes * share**3 * (10 - 15 * share + 6 * share**2)
        return Trajectory(knot, control.clip(limits.lower, limits.upper)), strokes == 1
