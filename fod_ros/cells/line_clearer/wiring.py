"""The line clearer's topics, and the messages of its own readings."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.readings import Approval, Battery, Conductor, Line
from fod_ros.core.errors import InputError
from fod_ros.wire import channels, incoming
from fod_ros.wire.channels import Channel, Wiring
from fod_ros.wire.outgoing import Outgoing, packed


def wiring(config: LineConfig, joint_names: Sequence[str]) -> Wiring:
    return Wiring(
        Channel("tracks", "line", "fod_ros/Line", _write_line, lambda message: _read_line(message, config)),
        feedback=(channels.odometry(config), channels.joints(joint_names), channels.INPUTS, BATTERY, APPROVALS),
        commands=(channels.trajectory(joint_names), channels.speed(config), channels.OUTPUTS),
    )


def _write_line(outgoing: Outgoing, line: Line, _: int) -> Any:
    numbers = {name: packed("d", getattr(line, name)) for name in ("distances", "boxes", "gaps", "conductor")}
    flags, photo = packed("B", line.ever_nest), array("B", line.photo)
    targets = outgoing.targets(line)
    return outgoing.make(
        "fod_ros/Line", header=targets.header, targets=targets, ever_nest=flags, photo=photo, **numbers
    )


def _read_line(message: Any, config: LineConfig) -> Line:
    tracks, gaps = incoming.tracks(message.targets, config.frames), list(map(float, message.gaps))
    counts = {len(tracks), len(message.distances), len(message.ever_nest), len(message.boxes) / 4}
    numbers = np.concatenate((message.distances, message.boxes, gaps, message.conductor))
    if len(counts) > 1 or len(gaps) % 2 or gaps[-1:] != [math.inf] or len(message.conductor) != 3:
        raise InputError("Line needs a distance, a flag and a box for each track, and pairs of gaps that end in inf.")
    if np.isnan(numbers).any():
        raise InputError("Line holds a NaN. Check its publisher.")
    return Line(
        **vars(tracks),
        distances=np.asarray(message.distances),
        ever_nest=np.asarray(message.ever_nest, bool),
        boxes=np.reshape(message.boxes, (-1, 4)),
        gaps=tuple(zip(gaps[::2], gaps[1::2], strict=True)),
        conductor=Conductor(*map(float, message.conductor)),
        photo=bytes(message.photo),
    )


def _write_battery(outgoing: Outgoing, battery: Battery, _: int) -> Any:
    unmeasured = dict.fromkeys(("voltage", "temperature", "current", "charge", "capacity", "design_capacity"), math.nan)
    header = outgoing.header(battery.stamp)
    return outgoing.make(
        "sensor_msgs/BatteryState", header=header, percentage=battery.charge, present=True, **unmeasured
    )


def _read_battery(message: Any) -> Battery:
    charge = float(message.percentage)
    if math.isnan(charge) and message.capacity > 0:
        charge = float(message.charge / message.capacity)
    if not 0 <= charge <= 1.05:
        raise InputError(f"BatteryState needs a percentage from 0 to 1, or a charge and a capacity, not {charge:g}.")
    return Battery(incoming.stamp_of(message), charge)


def _write_approval(outgoing: Outgoing, answer: Approval, _: int) -> Any:
    plain = {name: getattr(answer, name) for name in ("code", "approved", "asked", "track", "odometer")}
    header, xyz = outgoing.header(answer.stamp), packed("d", answer.xyz)
    return outgoing.make("fod_ros/Approval", header=header, operator_name=answer.operator, xyz=xyz, **plain)


def _read_approval(message: Any) -> Approval:
    if len(message.xyz) != 3 or not np.isfinite((*message.xyz, message.odometer)).all():
        raise InputError("Approval needs the request's xyz and odometer. Use the service approve, or fod approve.")
    x, y, z = map(float, message.xyz)
    request = {"code": message.code, "asked": message.asked, "track": message.track, "odometer": message.odometer}
    return Approval.answering(
        {**request, "xyz": (x, y, z)}, incoming.stamp_of(message), message.approved, message.operator_name
    )


BATTERY = Channel("battery", "battery", "sensor_msgs/BatteryState", _write_battery, _read_battery)
APPROVALS = Channel("approval", "approvals", "fod_ros/Approval", _write_approval, _read_approval, 10, periodic=False)
