"""Gazebo's server, stepped on request. This runs under Gazebo's own Python, so it imports nothing of ours.

Each request on the socket is a method's name and its arguments. When standard input closes, for whatever reason, this
process ends, with its window, and removes the world's folder.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from threading import Condition, Thread
from typing import Any

import gz.common  # noqa: F401
from gz.math import Pose3d, Vector3d
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image
from gz.msgs.world_control_pb2 import WorldControl
from gz.sim import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport import Node

# A joint or a link, as its model's name and its own.
Part = tuple[str, str]
_POLL_SECONDS, _DRAIN_SECONDS = 0.02, 0.2
_REQUEST_MS = 1000


class Stepper:
    def __init__(self, world: Path) -> None:
        self._node, self._arrived = Node(), Condition()
        self._triggers: dict[str, Any] = {}
        self._topics: dict[str, list[str]] = {}
        self._images: dict[str, bytes] = {}
        self._entities: dict[tuple[Any, ...], Any] = {}
        self._once: list[Callable[[], None]] = []
        self._belts: list[Part] = []
        self._speeds: dict[Part, float] = {}
        self._wanted: SimpleQueue[tuple[int, bool]] = SimpleQueue()
        self._halted: SimpleQueue[None] = SimpleQueue()
        self._left, self._paused = 1, True
        self._fixture = TestFixture(str(world))
        self._fixture.on_pre_update(self._before_physics)
        self._fixture.on_post_update(self._after_physics)
        self._fixture.finalize()
        self._server = self._fixture.server()
        if not self._server.has_entity("robot", 0):
            raise LookupError("Gazebo could not load the world.")
        self._server.run(False, 0, True)
        self._halted.get()

    def start(self, joints: list[Part], positions: dict[Part, float], belts: list[Part]) -> None:
        self._belts = belts
        for part in joints:
            self._part(Joint, part).enable_position_check(self._ecm, True)
        for part, position in positions.items():
            self._once.append(partial(self._part(Joint, part).reset_position, self._ecm, [position]))
        self._run(2, paused=True)

    def step(self, count: int, seconds: float, positions: dict[Part, float], speeds: dict[Part, float]) -> None:
        """A position is reached by a speed, as gz_ros2_control does it."""
        gaps = zip(positions.items(), self.joint_positions(list(positions)), strict=True)
        self._speeds = speeds | {part: (wanted - now) / seconds for (part, wanted), now in gaps}
        self._run(count, paused=False)
        self._speeds = {}

    def place(self, poses: dict[str, list[float]]) -> None:
        for name, pose in poses.items():
            model, link = self._model(name), self._part(Link, (name, "link"))
            self._once.append(partial(model.set_world_pose_cmd, self._ecm, Pose3d(*pose)))
            if not model.static(self._ecm):
                self._once.append(partial(link.set_linear_velocity, self._ecm, Vector3d()))
                self._once.append(partial(link.set_angular_velocity, self._ecm, Vector3d()))

    def joint_positions(self, joints: list[Part]) -> list[float]:
        return [self._part(Joint, part).position(self._ecm)[0] for part in joints]

    def link_poses(self, links: list[Part]) -> list[tuple[float, ...]]:
        """x y z, then w x y z."""
        if self._once:
            self._run(1, paused=True)
        poses = ((pose.pos(), pose.rot()) for pose in (self._part(Link, part).world_pose(self._ecm) for part in links))
        return [(p.x(), p.y(), p.z(), q.w(), q.x(), q.y(), q.z()) for p, q in poses]

    def connect(self, cameras: dict[str, list[str]]) -> None:
        """Each camera has its image topics. This also takes their first pictures, which are black."""
        self._topics = cameras
        for camera, topics in cameras.items():
            for topic in topics:
                self._node.subscribe(Image, topic, partial(self._on_image, topic))
            trigger = self._triggers[camera] = self._node.advertise(f"{camera}/trigger", Boolean)
            while not trigger.has_connections():
                self._run(1, paused=True)
                time.sleep(_POLL_SECONDS)
        # Building the cameras leaves renders queued, which must end before time moves.
        time.sleep(_DRAIN_SECONDS)
        self.pictures(list(cameras))
        time.sleep(_DRAIN_SECONDS)

    def pictures(self, cameras: list[str]) -> list[bytes]:
        """Time stands still meanwhile, so the machine's load changes nothing."""
        wanted = [topic for camera in cameras for topic in self._topics[camera]]
        self._images.clear()
        # Exactly one round may see a trigger. Another would queue a second render, which answers the next trigger with
        # an old scene, or deadlocks the Sensors system. The last round may still be ending, so the next one sends it.
        self._once += [partial(self._triggers[camera].publish, Boolean(data=True)) for camera in cameras]
        self._run(1, paused=True)
        with self._arrived:
            self._arrived.wait_for(lambda: all(topic in self._images for topic in wanted))
        return [self._images[topic] for topic in wanted]

    def _on_image(self, topic: str, image: Any) -> None:
        with self._arrived:
            self._images[topic] = image.data
            self._arrived.notify()

    def _run(self, count: int, paused: bool) -> None:
        self._wanted.put((count, paused))
        self._halted.get()

    def _after_physics(self, info: Any, ecm: Any) -> None:
        """Holds the server between requests. Its own run() cannot count rounds in which time stands still."""
        self._left -= info.paused == self._paused
        if not self._left:
            self._halted.put(None)
            self._left, self._paused = self._wanted.get()
        if info.paused != self._paused:
            order = WorldControl(pause=self._paused)
            self._node.request("/world/fod/control", order, WorldControl, Boolean, _REQUEST_MS)

    def _before_physics(self, info: Any, ecm: Any) -> None:
        self._ecm = ecm
        once, self._once = self._once, []
        for act in once:
            act()
        # A belt is a slab that slides for a step and is put back. TrackController's commands would come at no set time.
        for part in self._belts:
            self._part(Joint, part).reset_position(ecm, [0.0])
        for part, speed in self._speeds.items():
            self._part(Joint, part).set_velocity(ecm, [speed])

    def _model(self, name: str) -> Any:
        if (name,) not in self._entities:
            self._entities[name,] = Model(World(world_entity(self._ecm)).model_by_name(self._ecm, name))
        return self._entities[name,]

    def _part(self, kind: Any, part: Part) -> Any:
        if (kind, part) not in self._entities:
            model = self._model(part[0])
            found = kind((model.joint_by_name if kind is Joint else model.link_by_name)(self._ecm, part[1]))
            if not found.valid(self._ecm):
                raise LookupError(f"Gazebo did not build '{part[1]}' of '{part[0]}'.")
            self._entities[kind, part] = found
        return self._entities[kind, part]


def _end_with_parent(folder: Path) -> None:
    sys.stdin.read()
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _serve(socket: int, world: Path, window: list[str]) -> None:
    watcher = Thread(target=_end_with_parent, args=[world.parent], daemon=True)
    watcher.start()
    connection, stepper = Connection(socket), Stepper(world)
    if window:
        subprocess.Popen(window, stdin=subprocess.DEVNULL)
    try:
        while True:
            method, *arguments = connection.recv()
            connection.send(getattr(stepper, method)(*arguments))
    except (EOFError, ConnectionError):
        watcher.join()


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
