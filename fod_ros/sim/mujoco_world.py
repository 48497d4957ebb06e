"""A scene rendered by MuJoCo. The scenario's own models pose everything; nothing collides."""

import os
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import apply, invert, quaternion
from fod_ros.core.types import Array, Frame
from fod_ros.motion.description import rename_link
from fod_ros.sim.scene import OVERVIEW, Scene

_NO_OPENGL = (
    "The simulator cannot start OpenGL ({}). On Debian or Ubuntu: sudo apt install libegl1 libgl1-mesa-dri. "
    "It needs no screen; leave MUJOCO_GL unset or set it to egl."
)
os.environ.setdefault("MUJOCO_GL", "egl")
try:
    import mujoco
except (AttributeError, ImportError, OSError, RuntimeError) as error:
    raise InputError(_NO_OPENGL.format(error)) from None

_SHOWN, _HIDDEN = 1, 5
# MuJoCo's cameras look along -z with y up; optical frames look along z with y down.
_OPTICAL_TO_GL = np.diag((1.0, -1.0, -1.0, 1.0))


class MujocoWorld:
    physics = None

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._eyes = [
            (scene.camera, scene.camera_pose),
            (scene.camera, scene.right_camera_pose),
            (OVERVIEW, scene.overview),
        ]
        spec = _robot(scene, self._eyes)
        owners = _add_shapes(spec, scene)
        _add_light(spec, scene)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._geoms = np.array([self._model.geom(f"shape{index}").id for index in range(len(owners))], int)
        self._mocaps = {body.name: self._model.body(f"body{n}").mocapid[0] for n, body in enumerate(scene.bodies)}
        self._rows: dict[str, list[int]] = {}
        for row, owner in enumerate(owners):
            self._rows.setdefault(owner, []).append(row)
        self._present = np.array([owner not in self._mocaps for owner in owners], bool)
        self._canvas: _Canvas | None = None
        self.place_robot(scene.start, scene.joints)
        for body in scene.bodies:
            if body.pose is not None:
                self.place([body.name], body.pose[None])

    def place_robot(self, base: Array, joints: Mapping[str, float]) -> None:
        self._base, self._posed = base, False
        for name, position in joints.items():
            self._data.joint(name).qpos[0] = position

    def place(self, names: Sequence[str], poses: Array) -> None:
        for name, pose in zip(names, poses, strict=True):
            self._move(self._mocaps[name], pose)
            self._present[self._rows.get(name, [])] = True
        self._posed = False

    def link_positions(self, links: Sequence[str]) -> Array:
        self._pose()
        return np.array([self._data.body(link).xpos for link in links])

    def remove(self, name: str) -> None:
        self._present[self._rows.get(name, [])] = False

    def look(self, stamp: int = 0) -> Frame:
        near, far = self._model.vis.map.znear, self._model.vis.map.zfar
        colour, buffer = self._render(0, with_depth=True)
        right = self._render(1)[0] if self._scene.baseline else None
        # The buffer holds 1 at the near plane and 0 at the far one, linear in 1 / z.
        return Frame(stamp, colour, 1 / (buffer[::-1] * np.float32(1 / near - 1 / far) + np.float32(1 / far)), right)

    def overview(self) -> Array:
        return self._render(2)[0]

    def close(self) -> None:
        if self._canvas:
            self._canvas.close()

    def _move(self, mocap: int, pose: Array) -> None:
        self._data.mocap_pos[mocap] = pose[:3, 3]
        mujoco.mju_mat2Quat(self._data.mocap_quat[mocap], pose[:3, :3].astype(float).ravel())

    def _pose(self) -> None:
        if not self._posed:
            self._move(0, self._base)
            mujoco.mj_kinematics(self._model, self._data)
            self._posed = True

    def _render(self, eye: int, with_depth: bool = False) -> tuple[Array, Array]:
        self._pose()
        camera, pose = self._eyes[eye]
        # MuJoCo draws what is out of view too, which on a software renderer is most of the cost.
        centres = apply(invert(self._base @ pose), self._data.geom_xpos[self._geoms])
        radii, z = self._model.geom_rbound[self._geoms, None], centres[:, 2:]
        slopes = np.array((camera.width, camera.height)) / 2 / camera.matrix[0, 0]
        beside = (np.abs(centres[:, :2]) - z * slopes > radii * np.hypot(1, slopes)).any(axis=1)
        shown = self._present & ~beside & (z - radii < self._scene.clip[1])[:, 0]
        self._model.geom_group[self._geoms] = np.where(shown, _SHOWN, _HIDDEN)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._canvas = self._canvas or _Canvas(self._model)
        return self._canvas.draw(self._model, self._data, eye, camera, with_depth)


class _Canvas:
    def __init__(self, model: "mujoco.MjModel") -> None:
        try:
            self._gl = mujoco.GLContext(model.vis.global_.offwidth, model.vis.global_.offheight)
            self._gl.make_current()
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # PyOpenGL, GLFW and MuJoCo each raise types of their own.
            raise InputError(_NO_OPENGL.format(str(error).strip().splitlines()[0])) from None
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._view = mujoco.MjvScene(model, model.ngeom + 16)
        self._view.flags[:] = 0
        self._view.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = 1
        self._view.flags[mujoco.mjtRndFlag.mjRND_SKYBOX] = 1
        self._options = mujoco.MjvOption()

    def draw(
        self, model: "mujoco.MjModel", data: "mujoco.MjData", eye: int, camera: Camera, with_depth: bool
    ) -> tuple[Array, Array]:
        viewer, shape = mujoco.MjvCamera(), (camera.height, camera.width)
        viewer.type, viewer.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, eye
        self._gl.make_current()
        mujoco.mjv_updateScene(model, data, self._options, None, viewer, mujoco.mjtCatBit.mjCAT_ALL, self._view)
        area = mujoco.MjrRect(0, 0, camera.width, camera.height)
        colour, depth = np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32)
        mujoco.mjr_render(area, self._view, self._context)
        mujoco.mjr_readPixels(colour, depth if with_depth else None, area, self._context)
        return cv2.cvtColor(cv2.flip(colour, 0), cv2.COLOR_RGB2BGR), depth

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()


def _robot(scene: Scene, eyes: Sequence[tuple[Camera, Array]]) -> "mujoco.MjSpec":
    urdf = ElementTree.fromstring(scene.robot)
    drawn = set()
    for link in urdf.findall("link"):
        for part in list(link):
            if part.tag != "visual" or part.find("geometry/mesh") is not None:
                link.remove(part)
        if len(link):
            drawn.add(link.get("name"))
    # MuJoCo takes a link called world for its own, which cannot move.
    rename_link(urdf, "world", "urdf_world")
    options = {"discardvisual": "false", "fusestatic": "false", "boundmass": "0.01", "boundinertia": "0.0001"}
    ElementTree.SubElement(ElementTree.SubElement(urdf, "mujoco"), "compiler", options)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(urdf, encoding="unicode"))
    base = spec.worldbody.first_body()
    base.mocap = True
    for body in spec.bodies[2:]:
        # Meshes are left out, so such links are drawn as rods.
        if body.parent.name not in {*drawn, base.name} and np.linalg.norm(body.pos) > 0.005:
            rod = {"size": (0.018, 0, 0), "fromto": (0, 0, 0, *body.pos), "rgba": (0.95, 0.45, 0.08, 1)}
            body.parent.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, **rod)
    for camera, pose in eyes:
        turned, fovy = pose @ _OPTICAL_TO_GL, np.degrees(2 * np.arctan(camera.height / 2 / camera.matrix[1, 1]))
        base.add_camera(pos=turned[:3, 3], quat=quaternion(turned), fovy=fovy)
    return spec


def _add_shapes(spec: "mujoco.MjSpec", scene: Scene) -> list[str]:
    """Gives the name by which each is removed."""
    for name, image in scene.textures.items():
        texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, nchannel=3)
        texture.height, texture.width, texture.data = *image.shape[:2], image.tobytes()
        for glows in (False, True):
            material = spec.add_material(name=f"{name}_{glows}", specular=0, emission=float(glows))
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    parts = [(spec.worldbody, shape.name, shape) for shape in scene.shapes]
    for number, body in enumerate(scene.bodies):
        holder = spec.worldbody.add_body(name=f"body{number}", mocap=True)
        parts += [(holder, body.name, shape) for shape in body.shapes]
    for index, (holder, _, shape) in enumerate(parts):
        name = f"shape{index}"
        spec.add_mesh(
            name=name,
            uservert=shape.vertices.ravel(),
            userface=shape.faces.ravel(),
            usertexcoord=shape.uv.ravel(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            smoothnormal=True,
        )
        look = {"material": f"{shape.texture}_{shape.glows}", "rgba": (*shape.colour, 1)}
        holder.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, contype=0, conaffinity=0, **look)
    return [owner for _, owner, _ in parts]


def _add_light(spec: "mujoco.MjSpec", scene: Scene) -> None:
    sun = {"diffuse": [scene.sunlight] * 3, "ambient": [scene.ambient_light] * 3, "specular": (0, 0, 0)}
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=scene.sun_direction, castshadow=False, **sun
    )
    flat = {"builtin": mujoco.mjtBuiltin.mjBUILTIN_FLAT, "rgb1": scene.sky, "rgb2": scene.sky}
    spec.add_texture(name="fod_sky", type=mujoco.mjtTexture.mjTEXTURE_SKYBOX, width=8, height=48, **flat)
    spec.stat.extent = 1.0
    visual = spec.visual
    visual.headlight.active = 0
    # The sky is drawn at about half the far plane's distance, and hides what is behind it.
    visual.map.znear, visual.map.zfar = scene.clip[0], 2 * scene.clip[1]
    visual.quality.offsamples, visual.quality.shadowsize = 0, 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 14, 2, 1
    visual.global_.offwidth = max(scene.camera.width, OVERVIEW.width)
    visual.global_.offheight = max(scene.camera.height, OVERVIEW.height)
