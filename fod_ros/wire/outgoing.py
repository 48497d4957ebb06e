"""Core types to messages, for nodes and bags alike."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.config import FramesConfig
from fod_ros.core.machine import Joints, Odometry, Step
from fod_ros.core.trajectory import KNOT, Trajectory
from fod_ros.core.transforms import quaternion
from fod_ros.core.types import SECOND, Array, Detections, Tracks


def packed(code: str, values: Array | Sequence[float]) -> "array[Any]":
    """rclpy takes an array.array without checking each element."""
    elements: array[Any] = array(code)
    elements.frombytes(np.ascontiguousarray(values, code).reshape(-1).view(np.uint8).data)
    return elements


class Outgoing:
    """`make` builds a message from its type, such as 'std_msgs/Header', and those fields that are not empty."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self.make = make

    def time(self, stamp: int, kind: str = "Time") -> Any:
        return self.make(f"builtin_interfaces/{kind}", sec=stamp // SECOND, nanosec=stamp % SECOND)

    def header(self, stamp: int, frame_id: str = "") -> Any:
        return self.make("std_msgs/Header", stamp=self.time(stamp), frame_id=frame_id)

    def point(self, xyz: Sequence[float] | Array, kind: str = "Point") -> Any:
        return self.make(f"geometry_msgs/{kind}", x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))

    def position(self, xyz: Sequence[float] | Array) -> Any:
        """As a pose that is not turned."""
        return self.make("geometry_msgs/Pose", position=self.point(xyz))

    def _rotation(self, pose: Array) -> Any:
        return self.make("geometry_msgs/Quaternion", **dict(zip("wxyz", quaternion(pose).tolist(), strict=True)))

    def image(self, pixels: Array, stamp: int, frame_id: str) -> Any:
        """BGR, or depth in uint16 millimetres or float32 metres."""
        return self.make(
            "sensor_msgs/Image",
            header=self.header(stamp, frame_id),
            height=pixels.shape[0],
            width=pixels.shape[1],
            step=pixels[0].nbytes,
            encoding={1: "bgr8", 2: "16UC1", 4: "32FC1"}[pixels.itemsize],
            data=packed("B", np.ascontiguousarray(pixels).view(np.uint8)),
        )

    def camera_info(self, camera: Camera, stamp: int, frame_id: str) -> Any:
        return self.make(
            "sensor_msgs/CameraInfo",
            header=self.header(stamp, frame_id),
            width=camera.width,
            height=camera.height,
            distortion_model=camera.model,
            d=packed("d", camera.distortion),
            k=camera.matrix.ravel(),
            r=camera.rotation.ravel(),
            p=camera.projection.ravel(),
        )

    def detections(self, found: Detections, classes: Sequence[str], pixels: Array) -> Any:
        return self.make(
            "fod_ros/Detections",
            header=self.header(found.stamp, found.frame_id),
            image_width=pixels.shape[1],
            image_height=pixels.shape[0],
            class_names=list(classes),
            boxes=packed("f", found.boxes),
            scores=packed("f", found.scores),
            class_ids=packed("i", found.class_ids),
        )

    def targets(self, tracks: Tracks) -> Any:
        codes = {"ids": "q", "class_ids": "i", "xyz": "d", "sigma": "f", "size": "f", "last_seen": "q"}
        columns = {name: packed(code, getattr(tracks, name)) for name, code in codes.items()}
        return self.make("fod_ros/Targets", header=self.header(tracks.stamp, tracks.frame_id), **columns)

    def trajectory(self, spline: Trajectory, names: Sequence[str]) -> Any:
        """Stamped at its first knot, which is just past: the receiver joins it where the arm already is."""
        points = [
            self.make(
                "trajectory_msgs/JointTrajectoryPoint",
                positions=packed("d", positions),
                velocities=packed("d", velocities),
                accelerations=packed("d", accelerations),
                time_from_start=self.time(knot * KNOT, "Duration"),
            )
            for knot, (positions, velocities, accelerations) in enumerate(
                zip(spline.positions, spline.velocities, spline.accelerations, strict=True)
            )
        ]
        header = self.header(spline.first * KNOT)
        return self.make("trajectory_msgs/JointTrajectory", header=header, joint_names=list(names), points=points)

    def velocity(self, speed: float, stamp: int, frame_id: str, stamped: bool) -> Any:
        twist = self.make("geometry_msgs/Twist", linear=self.point((speed, 0, 0), "Vector3"))
        if not stamped:
            return twist
        return self.make("geometry_msgs/TwistStamped", header=self.header(stamp, frame_id), twist=twist)

    def digital(self, values: Mapping[str, bool], stamp: int) -> Any:
        states = [bool(value) for value in values.values()]
        return self.make("fod_ros/DigitalIO", header=self.header(stamp), names=list(values), values=states)

    def step(self, step: Step) -> Any:
        names, stamps, steady = zip(*step.calls, strict=True)
        return self.make(
            "fod_ros/Step",
            header=self.header(stamps[-1]),
            sequence=step.sequence,
            calls=list(names),
            stamps=packed("q", stamps),
            steady=packed("q", steady),
            first_knot=step.first_knot,
            control=packed("d", step.control),
            speed=step.speed,
            outputs_on=list(step.outputs_on),
        )

    def joint_state(self, joints: Joints, names: Sequence[str]) -> Any:
        header, positions = self.header(joints.stamp), packed("d", joints.positions)
        return self.make("sensor_msgs/JointState", header=header, name=list(names), position=positions)

    def odometry(self, reading: Odometry, frames: FramesConfig) -> Any:
        header = self.header(reading.stamp, frames.fixed)
        message = self.make("nav_msgs/Odometry", header=header, child_frame_id=frames.base)
        pose = message.pose.pose
        pose.position, pose.orientation = self.point(reading.pose[:3, 3]), self._rotation(reading.pose)
        message.twist.twist.linear.x = float(reading.speed)
        return message

    def transform(self, parent: str, child: str, pose: Array, stamp: int) -> Any:
        message = self.make("geometry_msgs/TransformStamped", header=self.header(stamp, parent), child_frame_id=child)
        shift = message.transform.translation
        (shift.x, shift.y, shift.z), message.transform.rotation = pose[:3, 3].tolist(), self._rotation(pose)
        return message

    def tf(self, parent: str, child: str, pose: Array, stamp: int) -> Any:
        return self.make("tf2_msgs/TFMessage", transforms=[self.transform(parent, child, pose, stamp)])
