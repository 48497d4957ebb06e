"""Counts an arm's broken limits from what the simulator saw it do, using none of the guard's checks."""

from collections import Counter, deque
from xml.etree import ElementTree

import numpy as np

from fod_ros.core.transforms import apply, invert
from fod_ros.core.types import Array
from fod_ros.motion.config import ArmConfig
from fod_ros.motion.description import TOOL_FRAME, chain_to_tool, link_of
from fod_ros.sim.actuators import ServoArm
from fod_ros.sim.world import World

_ROUNDING = 1.001
_JAMMED, _IN_PLACE = 0.1, 0.005
_ALONG_LINK = np.linspace(0, 1, 40)[:, None, None]


class ArmJudge:
    def __init__(self, config: ArmConfig, description: str) -> None:
        chain = [joint for joint in chain_to_tool(ElementTree.fromstring(description)) if joint.get("type") != "fixed"]
        self.joint_names = [joint.get("name", "") for joint in chain]
        self._links = [*(link_of(joint, "child") for joint in chain), config.tip, TOOL_FRAME]
        stated = [getattr(joint.find("limit"), "attrib", {}) for joint in chain]
        self._lower, self._upper = (
            np.array([float(limit.get(key, end)) for limit in stated])
            for key, end in (("lower", -np.inf), ("upper", np.inf))
        )
        velocity = np.array([min(float(limit.get("velocity", 0)) or np.inf, config.max_velocity) for limit in stated])
        self._limits: dict[str, Array | float] = {
            "velocity": velocity,
            "acceleration": config.max_acceleration,
            "jerk": config.max_jerk,
        }
        self._radius = config.link_radius
        self._boxes = np.array([(box.low, box.high) for box in config.keep_out]).reshape(-1, 2, 1, 3)
        self._recent: deque[Array] = deque([np.array(config.home, float)] * 4, maxlen=4)
        self._broken: set[str] = set()
        self.violations = Counter(dict.fromkeys(("joint_position", "velocity", "acceleration", "jerk", "keep_out"), 0))

    def watch(self, arm: ServoArm, base: Array, world: World, seconds: float) -> Array:
        """Judges one step, counting each unbroken spell beyond a limit once. Gives the tool's place in the world.

        Rates are taken from the commanded motion, since a servo that saturates would hide a breach.
        """
        reference = arm.reference
        was_off, is_off = (np.abs(each - arm.positions).max() for each in (self._recent[-1], reference))
        # Telling a jammed arm to stay where it is moves nothing.
        self._recent.extend([reference] * (4 if was_off > _JAMMED and is_off < _IN_PLACE else 1))
        broken = {"joint_position"} if ((reference < self._lower) | (reference > self._upper)).any() else set()
        rate = np.array(self._recent)
        for name, limit in self._limits.items():
            rate = (rate[1:] - rate[:-1]) / seconds
            if (np.abs(rate[-1]) > limit * _ROUNDING).any():
                broken.add(name)
        in_world = world.link_positions(self._links)
        corners = apply(invert(base), in_world)
        points = (corners[:-1] + _ALONG_LINK * (corners[1:] - corners[:-1])).reshape(-1, 3)
        gaps = np.maximum(self._boxes[:, 0] - points, points - self._boxes[:, 1]).clip(0)
        if ((gaps * gaps).sum(axis=2) < self._radius**2).any():
            broken.add("keep_out")
        self.violations.update(broken - self._broken)
        self._broken = broken
        return np.asarray(in_world[-1])
