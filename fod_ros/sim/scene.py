"""A scene in terms that any simulator can build, and what the loop asks of that simulator."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.types import Array

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Shape:
    """A still triangle mesh in world coordinates. Shapes that share a name are removed together."""

    name: str
    vertices: Array
    faces: Array
    uv: Array
    colour: Colour
    texture: str


@dataclass(frozen=True)
class Scene:
    """`textures` are RGB images that multiply a shape's colour. The robot starts at the world's origin."""

    shapes: list[Shape]
    textures: dict[str, Array]
    sky: Colour
    sun_direction: Array
    sunlight: float
    ambient_light: float
    robot: str
    camera: Camera
    camera_pose: Array
    view_distance: float


class World(Protocol):
    def place_robot(self, base: Array, joints: dict[str, float]) -> None: ...

    def link_positions(self, links: list[str]) -> Array:
        """Origins of the robot's links in the world, by the simulator's own kinematics."""

    def remove(self, name: str) -> None: ...

    def look(self) -> tuple[Array, Array]:
        """The camera's BGR image and its exact depth in metres."""

    def overview(self) -> Array:
        """A BGR picture of the robot at work."""

    def close(self) -> None: ...


def grid_mesh(surface: Array) -> tuple[Array, Array, Array]:
    """Vertices, faces and texture coordinates for a rows x columns x 3 grid of points."""
    rows, columns = surface.shape[:2]
    index = np.arange(rows * columns).reshape(rows, columns)
    corners = np.stack((index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]), axis=-1).reshape(-1, 4)
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    return surface.reshape(-1, 3), np.vstack((corners[:, [0, 1, 2]], corners[:, [0, 2, 3]])), uv.reshape(-1, 2)


def two_sided(vertices: Array, faces: Array, uv: Array) -> tuple[Array, Array, Array]:
    return np.vstack((vertices, vertices)), np.vstack((faces, faces[:, ::-1] + len(vertices))), np.vstack((uv, uv))
