"""A scene that Gazebo renders and moves, in a process of its own that steps only when asked."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import fromstring

import cv2
import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import from_quaternion, quaternion
from fod_ros.core.types import Array, Frame
from fod_ros.motion.description import root_links
from fod_ros.sim.gazebo import sdf
from fod_ros.sim.gazebo.install import environment, find_gazebo
from fod_ros.sim.gazebo.robot import camera_sensor, gazebo_robot
from fod_ros.sim.scene import OVERVIEW, Scene

_PATIENCE_SECONDS = 120
_LOG_LINES = 6
_LEFT, _RIGHT, _OVERVIEW = "/sim/camera", "/sim/right/image", "/sim/overview/image"


class GazeboWorld:
    def __init__(self, scene: Scene, window: bool = False) -> None:
        prefix = find_gazebo()
        if window and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise InputError("Gazebo's window needs a screen, and DISPLAY is not set. Run without the window.")
        self._scene, self._models = scene, sdf.model_names(scene)
        (self._base,) = root_links(fromstring(scene.robot))
        eyes = [
            (_LEFT, "rgbd_camera", scene.camera, scene.camera_pose),
            (_OVERVIEW, "camera", OVERVIEW, scene.overview),
        ]
        eyes += [(_RIGHT, "camera", scene.camera, scene.right_camera_pose)] * bool(scene.baseline)
        sensors = [
            camera_sensor(f"eye{number}", kind, topic, "eye", camera, pose, scene.clip, rate=0)
            for number, (topic, kind, camera, pose) in enumerate(eyes)
        ]
        robot = gazebo_robot(scene, sensors if scene.textures else ())
        moving = [joint.get("name", "") for joint in robot.findall("joint") if joint.get("type") != "fixed"]
        belts = {body.name: (self._models[body.name], "slide") for body in scene.bodies if body.motion == "belt"}
        self._joints = {name: (sdf.ROBOT, name) for name in moving} | belts
        self._folder = TemporaryDirectory(prefix="fod-gazebo-", ignore_cleanup_errors=True)
        world = sdf.write_world(Path(self._folder.name), scene, robot, False, ["SceneBroadcaster"] * window)
        self._log, (self._connection, theirs) = world.with_name("log"), Pipe()
        viewer = list(prefix.glob("libexec/gz/sim*/gz-sim-gui-client")) if window else []
        with self._log.open("w") as log, theirs:
            self._process = subprocess.Popen(
                [
                    prefix / "bin" / "python",
                    "-I",
                    Path(__file__).with_name("process.py"),
                    str(theirs.fileno()),
                    world,
                    *viewer,
                ],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=environment(prefix),
                cwd=world.parent,
                start_new_session=True,
            )
        self._ask("start", list(self._joints.values()), self._by_joint(scene.joints), list(belts.values()))
        if scene.textures:
            self._ask(
                "connect", {eye[0]: [eye[0]] for eye in eyes} | {_LEFT: [f"{_LEFT}/image", f"{_LEFT}/depth_image"]}
            )

    @property
    def physics(self) -> "GazeboWorld":
        return self

    def step(self, seconds: float, positions: Mapping[str, float], speeds: Mapping[str, float]) -> None:
        self._ask("step", round(seconds / sdf.PHYSICS_STEP), seconds, self._by_joint(positions), self._by_joint(speeds))

    def base_pose(self) -> Array:
        return np.asarray(self._poses([(sdf.ROBOT, self._base)])[0])

    def joint_positions(self, names: Sequence[str]) -> Array:
        return np.array(self._ask("joint_positions", [self._joints[name] for name in names]))

    def body_poses(self, names: Sequence[str]) -> Array:
        return self._poses([(self._models[name], "link") for name in names])

    def link_positions(self, links: Sequence[str]) -> Array:
        return np.array(self._ask("link_poses", [(sdf.ROBOT, link) for link in links]))[:, :3]

    def place_robot(self, base: Array, joints: Mapping[str, float]) -> None:
        raise TypeError("Gazebo's physics moves the robot: use physics.step.")

    def place(self, names: Sequence[str], poses: Array) -> None:
        rows = [[*pose[:3, 3].tolist(), *quaternion(pose).tolist()] for pose in poses]
        self._ask("place", {self._models[name]: row for name, row in zip(names, rows, strict=True)})

    def remove(self, name: str) -> None:
        if name in self._models:
            self.place([name], sdf.away(self._models[name])[None])

    def look(self, stamp: int = 0) -> Frame:
        scene = self._scene
        colour, depth, *right = self._ask("pictures", [_LEFT, _RIGHT] if scene.baseline else [_LEFT])
        metres = np.frombuffer(depth, np.float32).reshape(scene.camera.height, -1)
        metres = np.where(np.isfinite(metres), metres, np.float32(scene.clip[1]))
        return Frame(stamp, _bgr(colour, scene.camera), metres, _bgr(right[0], scene.camera) if right else None)

    def overview(self) -> Array:
        return _bgr(self._ask("pictures", [_OVERVIEW])[0], OVERVIEW)

    def close(self) -> None:
        if not self._connection.closed:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
            self._connection.close()
            self._folder.cleanup()

    def _by_joint(self, values: Mapping[str, float]) -> dict[tuple[str, str], float]:
        return {self._joints[name]: float(value) for name, value in values.items()}

    def _poses(self, links: list[tuple[str, str]]) -> Array:
        return np.array([from_quaternion(row[:3], row[3:]) for row in self._ask("link_poses", links)]).reshape(-1, 4, 4)

    def _ask(self, *request: Any) -> Any:
        try:
            self._connection.send(request)
            if self._connection.poll(_PATIENCE_SECONDS):
                return self._connection.recv()
            what = f"has not answered for {_PATIENCE_SECONDS} s"
        except (EOFError, ConnectionError):
            what = "has crashed"
        said = re.sub(r"\x1b\[[\d;]*m", "", self._log.read_text(errors="replace")).strip().splitlines()
        said = [line for line in said if not line.startswith("Warning")][-_LOG_LINES:]
        self.close()
        raise InputError("\n".join((f"Gazebo {what}, and was ended with status {self._process.returncode}.", *said)))


def _bgr(rgb: bytes, camera: Camera) -> Array:
    return cv2.cvtColor(np.frombuffer(rgb, np.uint8).reshape(camera.height, camera.width, 3), cv2.COLOR_RGB2BGR)
