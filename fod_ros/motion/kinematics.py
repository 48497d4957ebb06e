"""Forward and inverse kinematics of the chain from the base to the tool, on Pinocchio."""

import os
import tempfile
from xml.etree import ElementTree

import numpy as np
import pinocchio

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array
from fod_ros.motion.description import TOOL_FRAME, chain_to_tool, link_of

_ITERATIONS = 60
_REACHED = 2e-4
_SETTLED = 3e-4
_LARGEST_STEP = 0.4
# So small beside position that direction, then posture, use only the freedom that is left.
_DIRECTION_WEIGHT = 2e-5
_POSTURE_WEIGHT = 5e-7
_DAMPING = 2e-6
_LIMIT_MARGIN = 0.02


class Kinematics:
    """Joints on side branches, such as a gripper's, are not part of the chain."""

    def __init__(self, description: str, tool_axis: Array) -> None:
        robot = ElementTree.fromstring(description)
        for joint in robot.findall("joint[@type='continuous']"):
            # Pinocchio stores such a joint as a cosine and a sine. One turn each way is enough for a picker.
            joint.set("type", "revolute")
            limit = joint.find("limit")
            limit = ElementTree.SubElement(joint, "limit", effort="0", velocity="0") if limit is None else limit
            limit.attrib.update(lower=str(-2 * np.pi), upper=str(2 * np.pi))
        whole = _parse(ElementTree.tostring(robot, encoding="unicode"))
        chain = chain_to_tool(robot)
        in_chain = {joint.get("name") for joint in chain}
        others = [index for index in range(1, whole.njoints) if whole.names[index] not in in_chain]
        self._model = pinocchio.buildReducedModel(whole, others, pinocchio.neutral(whole))
        self._data = self._model.createData()
        self._tool = self._model.getFrameId(TOOL_FRAME)
        self.joint_names: list[str] = list(self._model.names)[1:]
        mimics = [joint.get("name") for joint in robot.findall("joint[mimic]") if joint.get("name") in self.joint_names]
        if mimics or not 3 <= self._model.nv == self._model.nq == len(self.joint_names):
            raise InputError(
                "arm.tip must be moved by at least three revolute or prismatic joints, none of them a mimic, "
                f"but its chain is {self.joint_names}. Name a link at the arm's end."
            )
        if not np.any(tool_axis):
            raise InputError("arm.tool_axis must be a direction, such as [0, 0, 1].")
        self._axis = tool_axis / np.linalg.norm(tool_axis)
        self.lower, self.upper = self._model.lowerPositionLimit.copy(), self._model.upperPositionLimit.copy()
        self.max_velocity = np.where(self._model.velocityLimit > 0, self._model.velocityLimit, np.inf)
        self._tip = self._model.getFrameId(link_of(chain[-1], "parent"), pinocchio.FrameType.BODY)

    def tool(self, joints: Array) -> tuple[Array, Array]:
        """The tool's position and the direction in which it points, in the base frame."""
        pinocchio.forwardKinematics(self._model, self._data, joints)
        pose = pinocchio.updateFramePlacement(self._model, self._data, self._tool)
        return pose.translation.copy(), pose.rotation @ self._axis

    def tip_pose(self, joints: Array) -> Array:
        """The pose of the link arm.tip, in the base frame."""
        pinocchio.forwardKinematics(self._model, self._data, joints)
        return np.array(pinocchio.updateFramePlacement(self._model, self._data, self._tip).homogeneous)

    def skeletons(self, postures: Array) -> Array:
        """For each posture, the corners of the arm: each joint, the tip link and the tool."""
        model, data = self._model, self._data
        corners = np.empty((len(postures), len(self.joint_names) + 2, 3))
        at_joints, at_frames, indices = data.oMi, data.oMf, range(1, model.njoints)
        for row, joints in zip(corners, postures, strict=True):
            pinocchio.framesForwardKinematics(model, data, joints)
            row[:-2] = [at_joints[index].translation for index in indices]
            row[-2:] = at_frames[self._tip].translation, at_frames[self._tool].translation
        return corners

    def reach(self, position: Array, direction: Array, home: Array, seed: Array | None = None) -> Array | None:
        """Joints that put the tool at `position`, pointing along `direction` as nearly as they can, and near `home`."""
        joints, eye = (home if seed is None else seed).copy(), np.eye(len(home))
        low, high = self.lower + _LIMIT_MARGIN, self.upper - _LIMIT_MARGIN
        for _ in range(_ITERATIONS):
            at, pointing = self.tool(joints)
            miss = position - at
            jacobian = pinocchio.computeFrameJacobian(
                self._model, self._data, joints, self._tool, pinocchio.LOCAL_WORLD_ALIGNED
            )
            linear, turning = jacobian[:3], -pinocchio.skew(pointing) @ jacobian[3:]
            curvature = linear.T @ linear + _DIRECTION_WEIGHT * turning.T @ turning + _DAMPING * eye
            slope = (
                linear.T @ miss
                + _DIRECTION_WEIGHT * turning.T @ (direction - pointing)
                + _POSTURE_WEIGHT * (home - joints)
            )
            step = np.linalg.solve(curvature, slope)
            if (pinned := ((joints <= low) & (step < 0)) | ((joints >= high) & (step > 0))).any():
                step = np.linalg.solve(curvature + 1e6 * np.diag(pinned), slope)
            largest = np.abs(step).max()
            if miss @ miss < _REACHED**2 and largest < _SETTLED:
                return joints
            joints = (joints + step * _LARGEST_STEP / max(largest, _LARGEST_STEP)).clip(low, high)
        return joints if np.linalg.norm(position - self.tool(joints)[0]) < _REACHED else None


def _parse(description: str) -> "pinocchio.Model":
    """urdfdom gives its reasons only on standard error, so they are collected from there."""
    with tempfile.TemporaryFile("w+") as reasons:
        terminal = os.dup(2)
        os.dup2(reasons.fileno(), 2)
        try:
            return pinocchio.buildModelFromXML(description)
        except (RuntimeError, ValueError):
            reasons.seek(0)
            reason = " ".join(line.removeprefix("Error:").strip() for line in reasons if line.startswith("Error"))
            raise InputError(f"arm.urdf is not a valid URDF: {reason} Fix that, and try it with check_urdf.") from None
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
