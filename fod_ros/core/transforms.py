"""Rigid transforms as 4 x 4 matrices, and a tree of them that can be asked about the past."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from transforms3d.euler import euler2mat
from transforms3d.quaternions import mat2quat, quat2mat

from fod_ros.core.errors import InputError
from fod_ros.core.types import SECOND, Array

_HISTORY = 10 * SECOND
_LONGEST_GAP = SECOND // 2


def pose_matrix(position: Sequence[float] | Array, rotation: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


def from_rpy(position: Sequence[float], rpy: Sequence[float]) -> Array:
    return pose_matrix(position, euler2mat(*rpy))


def from_quaternion(position: Sequence[float] | Array, wxyz: Sequence[float] | Array) -> Array:
    return pose_matrix(position, quat2mat(wxyz))


def quaternion(pose: Array) -> Array:
    """w, x, y, z."""
    return np.asarray(mat2quat(pose[:3, :3]))


def apply(pose: Array, points: Array) -> Array:
    moved: Array = points @ pose[:3, :3].T + pose[:3, 3]
    return moved


def invert(pose: Array) -> Array:
    return pose_matrix(-pose[:3, 3] @ pose[:3, :3], pose[:3, :3].T)


def _between(first: Array, second: Array, share: float) -> Array:
    start, end = quaternion(first), quaternion(second)
    end = end * np.copysign(1, start @ end)
    turn = np.arccos(min(1.0, start @ end)) / np.pi
    # Slerp, written with sinc so that it holds at zero angle.
    rotation = (1 - share) * np.sinc((1 - share) * turn) * start + share * np.sinc(share * turn) * end
    return from_quaternion((1 - share) * first[:3, 3] + share * second[:3, 3], rotation)


class TransformUnknown(InputError):
    """The frames are not connected, or not at the time asked for."""


class TransformPassed(TransformUnknown):
    """Later transforms have come, so the one asked for never will."""


class TransformHistory:
    """Interpolates, and never extrapolates: the latest pose is not the pose at capture."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._fixed: dict[str, Array] = {}
        self._moving: dict[str, tuple[list[int], list[Array]]] = {}

    def add(self, parent: str, child: str, pose: Array, stamp: int | None = None) -> None:
        """Records the child's pose in the parent. With no stamp, it holds for all time."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if self._parents.get(child) != parent:
            self._moving.pop(child, None)
        self._parents[child] = parent
        if stamp is None:
            self._fixed[child] = pose
            return
        self._fixed.pop(child, None)
        stamps, poses = self._moving.setdefault(child, ([], []))
        if stamps and stamp < stamps[-1] - SECOND:
            # The clock was set back, so what is stored lies in the future.
            del stamps[:], poses[:]
        place = bisect_left(stamps, stamp)
        end = place + (stamps[place : place + 1] == [stamp])
        stamps[place:end], poses[place:end] = [stamp], [pose]
        expired = bisect_left(stamps, stamps[-1] - _HISTORY)
        del stamps[:expired], poses[:expired]

    def lookup(self, target: str, source: str, stamp: int) -> Array:
        """The pose of `source` in `target` at that time."""
        up_from_target, up_from_source = self._ancestors(target), self._ancestors(source)
        common = next((frame for frame in up_from_source if frame in up_from_target), None)
        if common is None:
            known = ", ".join(sorted({*self._parents, *self._parents.values()})) or "none"
            raise TransformUnknown(f"No transform links '{source}' to '{target}'. Known frames: {known}.")
        return invert(self._chain(up_from_target, common, stamp)) @ self._chain(up_from_source, common, stamp)

    def _ancestors(self, frame: str) -> list[str]:
        line = [frame.lstrip("/")]
        while line[-1] in self._parents and self._parents[line[-1]] not in line:
            line.append(self._parents[line[-1]])
        return line

    def _chain(self, line: list[str], top: str, stamp: int) -> Array:
        pose = np.eye(4)
        for frame in line[: line.index(top)]:
            pose = self._at(frame, stamp) @ pose
        return pose

    def _at(self, frame: str, stamp: int) -> Array:
        if frame in self._fixed:
            return self._fixed[frame]
        stamps, poses = self._moving[frame]
        after = bisect_left(stamps, stamp)
        if after < len(stamps) and stamps[after] == stamp:
            return poses[after]
        if after in (0, len(stamps)) or stamps[after] - stamps[after - 1] > _LONGEST_GAP:
            nearest = min(abs(known - stamp) for known in stamps[max(after - 1, 0) : after + 1]) / SECOND
            raise (TransformUnknown if after == len(stamps) else TransformPassed)(
                f"The nearest transform from '{self._parents[frame]}' to '{frame}' is {nearest:.3f} s from the image. "
                "Check that it is being published, on the camera's clock."
            )
        share = (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        return _between(poses[after - 1], poses[after], share)
