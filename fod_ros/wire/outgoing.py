"""Core types to messages. Arrays go through array.array, which rclpy takes without checking each element."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Quaternion, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry as OdometryMessage
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from fod_ros import msg
from fod_ros.core.camera import Camera
from fod_ros.core.config import FramesConfig
from fod_ros.core.machine import Joints, Odometry
from fod_ros.core.trajectory import KNOT, Trajectory
from fod_ros.core.transforms import quaternion
from fod_ros.core.types import SECOND, Array, Detections, Tracks


def _packed(code: str, values: Array) -> "array[Any]":
    packed: array[Any] = array(code)
    packed.frombytes(np.ascontiguousarray(values, code).reshape(-1).view(np.uint8).data)
    return packed


def time(stamp: int) -> Time:
    return Time(sec=stamp // SECOND, nanosec=stamp % SECOND)


def header(stamp: int, frame_id: str = "") -> Header:
    return Header(stamp=time(stamp), frame_id=frame_id)


def point(xyz: Sequence[float] | Array) -> Point:
    return Point(x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))


def _rotation(pose: Array) -> Quaternion:
    return Quaternion(**dict(zip("wxyz", quaternion(pose).tolist(), strict=True)))


def image(pixels: Array, stamp: int, frame_id: str) -> Image:
    """BGR, or depth in uint16 millimetres."""
    message = Image(
        header=header(stamp, frame_id), height=pixels.shape[0], width=pixels.shape[1], step=pixels[0].nbytes
    )
    message.encoding = "bgr8" if pixels.ndim == 3 else "16UC1"
    message.data = _packed("B", np.ascontiguousarray(pixels).view(np.uint8))
    return message


def camera_info(camera: Camera, stamp: int, frame_id: str) -> CameraInfo:
    info = CameraInfo(header=header(stamp, frame_id), width=camera.width, height=camera.height)
    info.distortion_model, info.d = camera.model, _packed("d", camera.distortion)
    info.k, info.r, info.p = camera.matrix.ravel(), np.eye(3).ravel(), (camera.matrix @ np.eye(3, 4)).ravel()
    return info


def detections(found: Detections, classes: Sequence[str], pixels: Array) -> msg.Detections:
    return msg.Detections(
        header=header(found.stamp, found.frame_id),
        image_width=pixels.shape[1],
        image_height=pixels.shape[0],
        class_names=list(classes),
        boxes=_packed("f", found.boxes),
        scores=_packed("f", found.scores),
        class_ids=_packed("i", found.class_ids),
    )


def targets(tracks: Tracks) -> msg.Targets:
    codes = {"ids": "q", "class_ids": "i", "xyz": "d", "sigma": "f", "size": "f", "last_seen": "q"}
    columns = {name: _packed(code, getattr(tracks, name)) for name, code in codes.items()}
    return msg.Targets(header=header(tracks.stamp, tracks.frame_id), **columns)


def trajectory(spline: Trajectory, names: Sequence[str]) -> JointTrajectory:
    """Stamped at its first knot, which is just past: the receiver joins it where the arm already is."""
    points = [
        JointTrajectoryPoint(
            positions=_packed("d", positions),
            velocities=_packed("d", velocities),
            accelerations=_packed("d", accelerations),
            time_from_start=Duration(sec=knot * KNOT // SECOND, nanosec=knot * KNOT % SECOND),
        )
        for knot, (positions, velocities, accelerations) in enumerate(
            zip(spline.positions, spline.velocities, spline.accelerations, strict=True)
        )
    ]
    return JointTrajectory(header=header(spline.first * KNOT), joint_names=list(names), points=points)


def velocity(speed: float, stamp: int, frame_id: str, stamped: bool) -> Twist | TwistStamped:
    twist = Twist()
    twist.linear.x = float(speed)
    return TwistStamped(header=header(stamp, frame_id), twist=twist) if stamped else twist


def digital(values: Mapping[str, bool], stamp: int) -> msg.DigitalIO:
    return msg.DigitalIO(header=header(stamp), names=list(values), values=[bool(value) for value in values.values()])


def joint_state(joints: Joints, names: Sequence[str]) -> JointState:
    return JointState(header=header(joints.stamp), name=list(names), position=_packed("d", joints.positions))


def odometry(reading: Odometry, frames: FramesConfig) -> OdometryMessage:
    message = OdometryMessage(header=header(reading.stamp, frames.fixed), child_frame_id=frames.base)
    message.pose.pose.position, message.pose.pose.orientation = point(reading.pose[:3, 3]), _rotation(reading.pose)
    message.twist.twist.linear.x = float(reading.speed)
    return message


def transform(parent: str, child: str, pose: Array, stamp: int) -> TransformStamped:
    message = TransformStamped(header=header(stamp, parent), child_frame_id=child)
    shift = message.transform.translation
    (shift.x, shift.y, shift.z), message.transform.rotation = pose[:3, 3].tolist(), _rotation(pose)
    return message
