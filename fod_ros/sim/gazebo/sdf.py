"""A scene as a folder that Gazebo 8 or later loads, with nothing from the network: SDF, a URDF, meshes and textures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent

import cv2
import numpy as np

from fod_ros.core.types import Array
from fod_ros.sim.gazebo.robot import add, linear, pose_of
from fod_ros.sim.scene import Body, Scene, Shape, Solid

PHYSICS_STEP = 0.0025
ROBOT = "robot"
# The share of each light that a white, matt surface gives back in Ogre 2, as measured.
_AMBIENT_GAIN, _SUN_GAIN = 0.32, 0.64
_DRAWN_APART = 8
_SHADES = 12


def model_names(scene: Scene) -> dict[str, str]:
    """Gazebo's name for each body, and for each group of still shapes."""
    names = dict.fromkeys([body.name for body in scene.bodies] + [shape.name for shape in scene.shapes])
    return {name: f"{re.sub(r'[^A-Za-z0-9]', '_', name)}_{number}" for number, name in enumerate(names)}


def away(model: str) -> Array:
    """Out of every camera's reach, and apart from all else that is away."""
    pose = np.eye(4)
    pose[:3, 3] = (20 * int(model.rpartition("_")[2]), 0, -5000)
    return pose


def write_world(folder: Path, scene: Scene, robot: Element, real_time: bool, systems: Sequence[str] = ()) -> Path:
    root = Element("sdf", version="1.11")
    world = add(root, "world", name="fod")
    add(world, "physics", {"max_step_size": PHYSICS_STEP, "real_time_factor": int(real_time)}, type="ignored")
    for system in ("Physics", *systems):
        add_system(world, system)
    _add_light(world, scene)
    files, names, groups = _Files(folder, scene), model_names(scene), defaultdict(list)
    for shape in scene.shapes:
        groups[shape.name].append(shape)
    for body in (*scene.bodies, *(Body(name, shapes, np.eye(4)) for name, shapes in groups.items())):
        _add_body(world, names[body.name], body, files)
    _add_body(world, "solids", Body("solids", (), np.eye(4), solids=scene.solids), files)
    add(world, "include", {"uri": f"{ROBOT}.urdf", "name": ROBOT, "pose": pose_of(scene.start)})
    for name, tree in ((f"{ROBOT}.urdf", robot), ("world.sdf", root)):
        indent(tree)
        ElementTree(tree).write(folder / name, "utf-8", xml_declaration=True)
    return folder / "world.sdf"


def add_system(parent: Element, name: str, settings: dict[str, object] | None = None) -> Element:
    words = "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in name)
    return add(parent, "plugin", settings, filename=f"gz-sim{words}-system", name=f"gz::sim::systems::{name}")


def _add_light(world: Element, scene: Scene) -> None:
    shade = min(linear(scene.ambient_light)[0] / _AMBIENT_GAIN, 1)
    sunlit = linear(scene.ambient_light + scene.sunlight)[0] - shade * _AMBIENT_GAIN
    sky, ambient = linear(scene.sky), (shade, shade, shade, 1)
    add(world, "scene", {"ambient": ambient, "background": sky, "shadows": False, "grid": False})
    add_system(world, "Sensors", {"render_engine": "ogre2", "background_color": sky, "ambient_light": ambient})
    white = {"diffuse": (1, 1, 1, 1), "specular": (0, 0, 0, 1), "cast_shadows": False}
    sun = {**white, "direction": scene.sun_direction, "intensity": sunlit / _SUN_GAIN}
    add(world, "light", sun, name="sun", type="directional")


def _add_body(world: Element, name: str, body: Body, files: "_Files") -> None:
    pose = away(name) if body.pose is None else body.pose
    model = add(world, "model", {"static": body.motion == "placed", "pose": pose_of(pose)}, name=name)
    link = add(model, "link", name="link")
    for number, alike in enumerate(_by_look(body.shapes)):
        colour, texture = linear(np.mean([shape.colour for shape in alike], axis=0)), files.texture(alike[0])
        surface = {"albedo_map": texture, "roughness": 1, "metalness": 0}
        material = {"diffuse": colour, "specular": (0, 0, 0, 1), "pbr": {"metal": surface}}
        if alike[0].glows:
            material |= {"diffuse": (0, 0, 0, 1), "emissive": colour, "pbr": {"metal": {"emissive_map": texture}}}
        look = {"cast_shadows": False, "geometry": {"mesh": {"uri": files.mesh(alike)}}, "material": material}
        add(link, "visual", look, name=f"visual{number}")
    for number, solid in enumerate(body.solids):
        friction = {"friction": {"ode": {"mu": solid.friction, "mu2": solid.friction}}}
        about = {"pose": pose_of(solid.pose), "geometry": _geometry(solid), "surface": friction}
        add(link, "collision", about, name=f"solid{number}")
    if body.motion != "placed":
        squares = np.max([solid.size for solid in body.solids] or [(0.1, 0.1, 0.1)], axis=0) ** 2
        moments = dict(zip(("ixx", "iyy", "izz"), body.mass * (squares.sum() - squares) / 12, strict=True))
        add(link, "inertial", {"mass": body.mass, "inertia": moments})
    if body.motion == "belt":
        add(
            model,
            "joint",
            {"parent": "world", "child": "link", "axis": {"xyz": (1, 0, 0)}},
            name="slide",
            type="prismatic",
        )


def _geometry(solid: Solid) -> dict[str, object]:
    x, y, z = solid.size
    sizes = {"box": {"size": solid.size}, "cylinder": {"radius": x / 2, "length": z}}
    return {solid.kind: sizes.get(solid.kind, {"radii": (x / 2, y / 2, z / 2)})}


def _by_look(shapes: Sequence[Shape]) -> list[list[Shape]]:
    """Every visual costs a draw call, so among many shapes those of nearly one colour are drawn as one."""
    groups, shades = defaultdict(list), _SHADES if len(shapes) > _DRAWN_APART else 255
    for shape in shapes:
        groups[shape.texture, shape.glows, tuple(np.round(np.multiply(shape.colour, shades)))].append(shape)
    return list(groups.values())


class _Files:
    def __init__(self, folder: Path, scene: Scene) -> None:
        self._folder, self._meshes = folder, 0
        self._textures = {name: f"textures/{number}.png" for number, name in enumerate(scene.textures)}
        for part in ("meshes", "textures"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        for name, image in scene.textures.items():
            (folder / self._textures[name]).write_bytes(cv2.imencode(".png", image[..., ::-1])[1].data)

    def texture(self, shape: Shape) -> str:
        return self._textures[shape.texture]

    def mesh(self, shapes: Sequence[Shape]) -> str:
        firsts = np.cumsum([0, *(len(shape.vertices) for shape in shapes[:-1])])
        vertices, uv = np.vstack([shape.vertices for shape in shapes]), np.vstack([shape.uv for shape in shapes])
        faces = np.vstack([shape.faces + first for shape, first in zip(shapes, firsts, strict=True)])
        corners, normals = vertices[faces], np.zeros(vertices.shape)
        np.add.at(normals, faces, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        self._meshes += 1
        with (self._folder / (name := f"meshes/{self._meshes}.obj")).open("w") as file:
            np.savetxt(file, vertices, "v %.6f %.6f %.6f")
            # OBJ counts v from an image's last row.
            np.savetxt(file, uv * (1, -1) + (0, 1), "vt %.5f %.5f")
            np.savetxt(file, normals, "vn %.4f %.4f %.4f")
            np.savetxt(file, np.repeat(faces + 1, 3, axis=1), "f" + " %d/%d/%d" * 3)
        return name
