"""A scene in terms that any simulator can build."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.transforms import pose_matrix
from fod_ros.core.types import Array

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Shape:
    """A triangle mesh, which is only seen. Textures repeat. One that `glows` takes no light or shade, as a sky."""

    name: str
    vertices: Array
    faces: Array
    uv: Array
    colour: Colour
    texture: str
    glows: bool = False


@dataclass(frozen=True)
class Solid:
    """What physics collides with, unseen. `size` is its extent along each axis. A cylinder's axis is z."""

    kind: Literal["box", "cylinder", "ellipsoid"]
    size: tuple[float, float, float]
    pose: Array = field(default_factory=lambda: np.eye(4))
    friction: float = 1.0


@dataclass(frozen=True)
class Body:
    """Something that moves, with its shapes and solids in its own frame. With no `pose`, it is away until placed.

    Where there is physics, a free body falls and is pushed, and a belt's surface is driven along its x axis by the
    speed given for its name. Any other is where it was last placed.
    """

    name: str
    shapes: Sequence[Shape]
    pose: Array | None = None
    motion: Literal["placed", "free", "belt"] = "placed"
    solids: Sequence[Solid] = ()
    mass: float = 1.0


@dataclass(frozen=True)
class Scene:
    """`shapes` and `solids` stand still, in the world's frame. `textures` are RGB, and multiply a shape's colour.

    `camera_pose` and `overview` are optical frames in the robot's base frame. A pair's right camera is `baseline`
    along the left's x axis. Nothing is seen nearer or farther than `clip`. The robot begins at `start`, with its
    `joints`. Where there is physics, its base is fixed, or slides along its x axis on the joint RAIL, or is free, and
    then rests on its URDF's collision shapes.
    """

    shapes: Sequence[Shape]
    textures: Mapping[str, Array]
    sky: Colour
    sun_direction: Array
    sunlight: float
    ambient_light: float
    robot: str
    camera: Camera
    camera_pose: Array
    baseline: float = 0.0
    clip: tuple[float, float] = (0.02, 30.0)
    overview: Array = field(default_factory=lambda: looking_at((2, -2, 1.5), (0, 0, 0.5)))
    bodies: Sequence[Body] = ()
    solids: Sequence[Solid] = ()
    base: Literal["fixed", "rail", "free"] = "fixed"
    start: Array = field(default_factory=lambda: np.eye(4))
    joints: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def cameras(self) -> tuple[Camera, Camera]:
        """The left and the right, as their CameraInfo has them."""
        projection = self.camera.projection.copy()
        projection[0, 3] = -projection[0, 0] * self.baseline
        return self.camera, replace(self.camera, projection=projection)

    @property
    def right_camera_pose(self) -> Array:
        return np.asarray(self.camera_pose @ pose_matrix((self.baseline, 0, 0), np.eye(3)))


RAIL = "fod_rail"
OVERVIEW = Camera.ideal(960, 540, np.radians(72))


def looking_at(eye: Sequence[float], target: Sequence[float]) -> Array:
    """An upright optical frame."""
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    return pose_matrix(eye, np.column_stack((right, np.cross(forward, right), forward)))


def grid_mesh(surface: Array) -> tuple[Array, Array, Array]:
    """Vertices, faces and texture coordinates for a rows x columns x 3 grid of points."""
    rows, columns = surface.shape[:2]
    index = np.arange(rows * columns).reshape(rows, columns)
    corners = np.stack((index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]), axis=-1).reshape(-1, 4)
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    return surface.reshape(-1, 3), np.vstack((corners[:, [0, 1, 2]], corners[:, [0, 2, 3]])), uv.reshape(-1, 2)


def two_sided(vertices: Array, faces: Array, uv: Array) -> tuple[Array, Array, Array]:
    return np.vstack((vertices, vertices)), np.vstack((faces, faces[:, ::-1] + len(vertices))), np.vstack((uv, uv))
