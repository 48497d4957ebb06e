"""An arm as configured: its kinematics, its limits and the space it must keep out of."""

import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.trajectory import Trajectory
from fod_ros.core.types import Array
from fod_ros.motion.config import ArmConfig
from fod_ros.motion.kinematics import Kinematics
from fod_ros.motion.planning import Limits

# Knots of the running trajectory that a new one must repeat, to cover the time it takes to arrive.
LEAD = 4
# Every trajectory that is sent ends at rest within this many knots: one second.
HORIZON = 50
_LONGEST_STOP = 0.6
_QUANTITIES = ("position", "velocity", "acceleration", "jerk")
_SAMPLE_SPACING = 0.02


class Arm:
    def __init__(self, config: ArmConfig, description: str) -> None:
        self.config = config
        self.kinematics = kinematics = Kinematics(description, np.array(config.tool_axis))
        self.joint_names = kinematics.joint_names
        self.home = np.array(config.home, float)
        if len(self.home) != len(self.joint_names):
            raise InputError(f"arm.home needs a value for each of {self.joint_names}, but has {len(self.home)}.")
        velocity = np.minimum(kinematics.max_velocity, config.max_velocity)
        self.limits = Limits(kinematics.lower, kinematics.upper, velocity, config.max_acceleration, config.max_jerk)
        # Slow enough that a stop from any state fits the horizon, and a hair under, for rounding.
        acceleration = min(config.max_acceleration, config.max_jerk * _LONGEST_STOP / 4)
        stoppable = acceleration * (_LONGEST_STOP - 2 * acceleration / config.max_jerk)
        usable = Limits(
            kinematics.lower, kinematics.upper, np.minimum(velocity, stoppable), acceleration, config.max_jerk
        )
        self.usable_limits = usable.scaled(0.995)

        self._boxes = np.array([(box.low, box.high) for box in config.keep_out]).reshape(-1, 2, 3)
        lengths = np.linalg.norm(np.diff(kinematics.skeletons(self.home[None])[0], axis=0), axis=1)
        self._link_samples = _link_samples(lengths)
        if problem := self.breach(Trajectory.at_rest(0, self.home)):
            raise InputError(f"At arm.home, {problem}. Choose another posture.")

    def breach(self, trajectory: Trajectory) -> str | None:
        """The first limit that the trajectory breaks anywhere along its length."""
        for quantity, joint in np.argwhere(~self.limits.kept(trajectory.control)):
            return f"joint '{self.joint_names[joint]}' is beyond its {_QUANTITIES[quantity]} limit"
        if not len(self._boxes):
            return None
        points = self._link_samples @ self.kinematics.skeletons(trajectory.positions)
        # Between samples, in time or along a link, the arm is within half a step of one of them.
        travel = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1], append=points[-1:]), axis=2)
        spacing = np.linalg.norm(np.diff(points, axis=1), axis=2).max()
        margin = self.config.link_radius + spacing / 2 + 0.55 * np.maximum(travel[:-1], travel[1:])
        for number, (low, high) in enumerate(self._boxes, start=1):
            outside = points - points.clip(low, high)
            if (np.einsum("ijk,ijk->ij", outside, outside) < margin**2).any():
                return f"the arm touches box {number} of arm.keep_out"
        return None


def _link_samples(lengths: Array) -> Array:
    """Weights that turn the arm's corners into points spread along its links."""
    places = [
        np.linspace(link, link + 1, int(np.ceil(length / _SAMPLE_SPACING)) + 1) for link, length in enumerate(lengths)
    ]
    return np.asarray((1 - np.abs(np.unique(np.concatenate(places))[:, None] - np.arange(len(lengths) + 1))).clip(0))
