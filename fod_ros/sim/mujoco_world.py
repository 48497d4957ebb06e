"""A scene rendered by MuJoCo. The robot is posed by the actuator models; nothing collides."""

import os
from xml.etree import ElementTree

import cv2
import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.transforms import quaternion
from fod_ros.core.types import Array
from fod_ros.motion.description import rename_link
from fod_ros.sim.scene import Scene

_NO_OPENGL = (
    "The simulator cannot start OpenGL ({}). On Debian or Ubuntu: sudo apt install libegl1 libgl1-mesa-dri. "
    "It needs no screen; leave MUJOCO_GL unset or set it to egl."
)
os.environ.setdefault("MUJOCO_GL", "egl")
try:
    import mujoco
except (AttributeError, ImportError, OSError, RuntimeError) as error:
    raise InputError(_NO_OPENGL.format(error)) from None

_OVERVIEW_SIZE = (960, 540)
_SHOWN, _HIDDEN = 1, 5
_NEAR, _FAR = 0.02, 30.0
# MuJoCo's cameras look along -z with y up; optical frames look along z with y down.
_OPTICAL_TO_GL = np.diag((1.0, -1.0, -1.0, 1.0))


class MujocoWorld:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        spec = _robot(scene)
        _add_shapes(spec, scene)
        _add_light(spec, scene)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._geoms = np.array([self._model.geom(f"shape{index}").id for index in range(len(scene.shapes))])
        self._names = np.array([shape.name for shape in scene.shapes])
        self._present = np.ones(len(scene.shapes), bool)
        self._spans = np.array([(shape.vertices[:, 0].min(), shape.vertices[:, 0].max()) for shape in scene.shapes])
        self._base = np.eye(4)
        try:
            self._gl = mujoco.GLContext(self._model.vis.global_.offwidth, self._model.vis.global_.offheight)
            self._gl.make_current()
            self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except Exception as error:  # PyOpenGL, GLFW and MuJoCo each raise types of their own.
            raise InputError(_NO_OPENGL.format(str(error).strip().splitlines()[0])) from None
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._view = mujoco.MjvScene(self._model, self._model.ngeom + 16)
        self._view.flags[:] = 0
        self._view.flags[mujoco.mjtRndFlag.mjRND_CULL_FACE] = 1
        self._view.flags[mujoco.mjtRndFlag.mjRND_SKYBOX] = 1
        self._options = mujoco.MjvOption()

    def place_robot(self, base: Array, joints: dict[str, float]) -> None:
        self._base = base
        self._data.mocap_pos[0], self._data.mocap_quat[0] = base[:3, 3], quaternion(base)
        for name, position in joints.items():
            self._data.joint(name).qpos[0] = position
        mujoco.mj_kinematics(self._model, self._data)

    def link_positions(self, links: list[str]) -> Array:
        return np.array([self._data.body(link).xpos for link in links])

    def remove(self, name: str) -> None:
        self._present &= self._names != name

    def look(self) -> tuple[Array, Array]:
        camera = mujoco.MjvCamera()
        camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        width, height = self._scene.camera.width, self._scene.camera.height
        reach = self._scene.view_distance * width / 2 / self._scene.camera.matrix[0, 0] + 0.1
        colour, buffer = self._render(camera, width, height, (self._base @ self._scene.camera_pose)[0, 3], reach)
        # The buffer holds 1 at the near plane and 0 at the far one, linear in 1 / z.
        return colour, 1 / (buffer[::-1] * np.float32(1 / _NEAR - 1 / _FAR) + np.float32(1 / _FAR))

    def overview(self) -> Array:
        camera = mujoco.MjvCamera()
        camera.lookat[:] = self._base[:3, 3] + (0.15, 0.3, 0.52)
        camera.distance, camera.azimuth, camera.elevation = 2.0, 122, -22
        return self._render(camera, *_OVERVIEW_SIZE, self._base[0, 3], reach=8.0)[0]

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def _render(
        self, camera: "mujoco.MjvCamera", width: int, height: int, x: float, reach: float
    ) -> tuple[Array, Array]:
        # MuJoCo draws what is out of view too, which on a software renderer is most of the cost.
        slack = np.where(np.ptp(self._spans, axis=1) > 1, 2 * reach, reach)
        near = (self._spans[:, 0] < x + slack) & (self._spans[:, 1] > x - slack)
        self._model.geom_group[self._geoms] = np.where(near & self._present, _SHOWN, _HIDDEN)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._gl.make_current()
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, self._view
        )
        area = mujoco.MjrRect(0, 0, width, height)
        colour, depth = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        mujoco.mjr_render(area, self._view, self._context)
        mujoco.mjr_readPixels(colour, depth, area, self._context)
        return cv2.cvtColor(cv2.flip(colour, 0), cv2.COLOR_RGB2BGR), depth


def _robot(scene: Scene) -> "mujoco.MjSpec":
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
    pose, camera = scene.camera_pose @ _OPTICAL_TO_GL, scene.camera
    base.add_camera(
        pos=pose[:3, 3], quat=quaternion(pose), fovy=np.degrees(2 * np.arctan(camera.height / 2 / camera.matrix[1, 1]))
    )
    return spec


def _add_shapes(spec: "mujoco.MjSpec", scene: Scene) -> None:
    for name, image in scene.textures.items():
        texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, nchannel=3)
        texture.height, texture.width, texture.data = *image.shape[:2], image.tobytes()
        material = spec.add_material(name=f"{name}_material", specular=0)
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    for index, shape in enumerate(scene.shapes):
        name = f"shape{index}"
        spec.add_mesh(
            name=name,
            uservert=shape.vertices.ravel(),
            userface=shape.faces.ravel(),
            usertexcoord=shape.uv.ravel(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
            smoothnormal=True,
        )
        look = {"material": f"{shape.texture}_material", "rgba": (*shape.colour, 1)}
        spec.worldbody.add_geom(
            name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, contype=0, conaffinity=0, **look
        )


def _add_light(spec: "mujoco.MjSpec", scene: Scene) -> None:
    sun = {"diffuse": [scene.sunlight] * 3, "ambient": [scene.ambient_light] * 3, "specular": (0, 0, 0)}
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=scene.sun_direction, castshadow=False, **sun
    )
    flat = {"builtin": mujoco.mjtBuiltin.mjBUILTIN_FLAT, "rgb1": scene.sky, "rgb2": scene.sky}
    spec.add_texture(name="sky", type=mujoco.mjtTexture.mjTEXTURE_SKYBOX, width=8, height=48, **flat)
    spec.stat.extent = 1.0
    visual = spec.visual
    visual.headlight.active = 0
    visual.map.znear, visual.map.zfar = _NEAR, _FAR
    visual.quality.offsamples, visual.quality.shadowsize = 0, 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 14, 2, 1
    visual.global_.offwidth = max(scene.camera.width, _OVERVIEW_SIZE[0])
    visual.global_.offheight = max(scene.camera.height, _OVERVIEW_SIZE[1])
