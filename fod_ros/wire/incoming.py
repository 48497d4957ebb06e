"""Messages to core types. Any object with a message's fields will do, so this needs no ROS."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fod_ros.core.camera import Camera
from fod_ros.core.config import FramesConfig
from fod_ros.core.errors import InputError
from fod_ros.core.machine import Call, Inputs, Joints, Odometry, Step
from fod_ros.core.trajectory import Waypoints
from fod_ros.core.transforms import from_quaternion
from fod_ros.core.types import SECOND, Array, Detections, Tracks


def time_of(time: Any) -> int:
    """A Time or a Duration, in nanoseconds."""
    return int(time.sec * SECOND + time.nanosec)


def stamp_of(message: Any) -> int:
    if stamp := time_of(message.header.stamp):
        return stamp
    raise InputError("The stamp is zero, so the capture time is unknown. Have the publisher fill header.stamp.")


def pose(position: Any, rotation: Any) -> Array:
    values = np.array((position.x, position.y, position.z, rotation.w, rotation.x, rotation.y, rotation.z))
    if not np.isfinite(values).all() or abs(np.linalg.norm(values[3:]) - 1) > 0.01:
        raise InputError("A pose is not finite, or its quaternion is not of unit length. Check the publisher.")
    return from_quaternion(values[:3], values[3:])


def camera(info: Any) -> Camera:
    """The camera as its images come: after the region of interest and binning."""
    binning = np.array((max(info.binning_x, 1), max(info.binning_y, 1)))
    size = np.array((info.roi.width or info.width, info.roi.height or info.height)) // binning
    matrix, projection = np.array(info.k, float).reshape(3, 3), np.array(info.p, float).reshape(3, 4)
    for each in (matrix, projection):
        each[:2, 2] = each[:2, 2] - (info.roi.x_offset, info.roi.y_offset) - (binning - 1) / 2
        each[:2] /= binning[:, None]
    distorted = np.any(info.d) or info.distortion_model == "equidistant"
    distortion, model = (info.d, info.distortion_model) if distorted else (np.zeros(5), "plumb_bob")
    return Camera(int(size[0]), int(size[1]), matrix, distortion, model, info.r, projection)


def detections(message: Any) -> Detections:
    try:
        columns = np.asarray(message.boxes).reshape(-1, 4), np.asarray(message.scores), np.asarray(message.class_ids)
        return Detections(*columns, stamp_of(message), message.header.frame_id)
    except InputError:
        raise
    except ValueError:
        raise InputError("Detections needs four box values, a score and a class for each object.") from None


def tracks(message: Any, frames: FramesConfig) -> Tracks:
    columns = {name: np.asarray(getattr(message, name)) for name in ("ids", "class_ids", "sigma", "size", "last_seen")}
    xyz = np.asarray(message.xyz)
    if {3 * len(column) for column in columns.values()} != {len(xyz)} or not np.isfinite(xyz).all():
        raise InputError("Targets needs three finite coordinates, and one value in each other array, for each track.")
    if message.header.frame_id != frames.fixed:
        raise InputError(f"Targets are in '{message.header.frame_id}', but frames.fixed is '{frames.fixed}'.")
    return Tracks(stamp_of(message), frames.fixed, xyz=xyz.reshape(-1, 3), **columns)


def joints(message: Any, names: Sequence[str]) -> Joints | None:
    """None for a message about other joints, such as wheels."""
    reported = dict(zip(message.name, message.position, strict=False))
    if not set(message.name) & set(names):
        return None
    positions = np.array([reported.get(name, np.nan) for name in names])
    if not np.isfinite(positions).all():
        raise InputError(f"JointState needs a finite position for each of {list(names)}, but has {reported}.")
    return Joints(stamp_of(message), positions)


def waypoints(message: Any, names: Sequence[str]) -> Waypoints:
    points, keys = message.points, ("positions", "velocities", "accelerations")
    times = np.array([time_of(each.time_from_start) for each in points], np.int64)
    shapes = {len(getattr(each, key)) for each in points for key in keys}
    if list(message.joint_names) != list(names) or shapes != {len(names)} or (np.diff(times) <= 0).any():
        raise InputError(f"A trajectory needs rising times, and three values for each of {list(names)}.")
    positions, velocities, accelerations = (np.array([getattr(each, key) for each in points]) for key in keys)
    stamp = time_of(message.header.stamp)
    return Waypoints(stamp + times, positions, velocities, accelerations, is_stamped=bool(stamp))


def odometry(message: Any, frames: FramesConfig) -> Odometry:
    link = (message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/"))
    if link != (frames.fixed, frames.base):
        raise InputError(f"The odometry links {link}. Set frames.fixed and frames.base to those, in that order.")
    if not np.isfinite(speed := message.twist.twist.linear.x):
        raise InputError("The odometry's speed is not finite. Check the platform's driver.")
    return Odometry(stamp_of(message), pose(message.pose.pose.position, message.pose.pose.orientation), speed)


def digital(message: Any) -> Inputs:
    if len(message.names) != len(message.values):
        raise InputError("DigitalIO needs one value for each name.")
    return Inputs(stamp_of(message), dict(zip(message.names, map(bool, message.values), strict=True)))


def step(message: Any) -> Step:
    if not len(message.calls) == len(message.stamps) == len(message.steady):
        raise InputError("Step needs two times for each call.")
    calls = tuple(map(Call, message.calls, message.stamps.tolist(), message.steady.tolist()))
    commands = message.first_knot, np.asarray(message.control), message.speed, tuple(message.outputs_on)
    return Step(message.sequence, calls, *commands)
