"""What the simulation asks of a simulator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from fod_ros.core.types import Array, Frame
from fod_ros.sim.scene import Scene

WORLDS = ("mujoco", "gazebo")


class Physics(Protocol):
    def step(self, seconds: float, positions: Mapping[str, float], speeds: Mapping[str, float]) -> None:
        """Moves time on. Each named joint's motor tries for that position or speed, within its URDF's effort.

        A scenario calls this once in each of its own steps. A joint that is not named is left to swing.
        """

    def base_pose(self) -> Array: ...

    def joint_positions(self, names: Sequence[str]) -> Array:
        """Of the robot's joints, or RAIL."""

    def body_poses(self, names: Sequence[str]) -> Array:
        """N x 4 x 4."""


class World(Protocol):
    @property
    def physics(self) -> Physics | None:
        """None where the scenario's own models move everything, with `place_robot` and `place`."""

    def place_robot(self, base: Array, joints: Mapping[str, float]) -> None:
        """Only for a world without physics."""

    def place(self, names: Sequence[str], poses: Array) -> None:
        """Shows these bodies, at N x 4 x 4 poses."""

    def remove(self, name: str) -> None:
        """Takes away a body, or all still shapes of that name."""

    def link_positions(self, links: Sequence[str]) -> Array:
        """Origins of the robot's links in the world, by the simulator's own kinematics."""

    def look(self, stamp: int = 0) -> Frame:
        """The exact picture, with its depth in metres, and with the right image if the scene has a baseline."""

    def overview(self) -> Array:
        """A BGR picture of the robot at work."""

    def close(self) -> None: ...


def open_world(name: str, scene: Scene, seen: bool = True, window: bool = False) -> World:
    """A world that is not `seen` is built without its shapes, and is never asked for a picture."""
    if not seen:
        scene = replace(scene, shapes=(), textures={}, bodies=[replace(body, shapes=()) for body in scene.bodies])
    if name == "gazebo":
        from fod_ros.sim.gazebo.world import GazeboWorld

        return GazeboWorld(scene, window)
    from fod_ros.sim.mujoco_world import MujocoWorld

    return MujocoWorld(scene)
