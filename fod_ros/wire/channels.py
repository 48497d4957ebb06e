"""A cell's readings and commands, each with the topic and the message that carry it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fod_ros.core.config import CellConfig
from fod_ros.core.machine import Commands
from fod_ros.wire import incoming
from fod_ros.wire.outgoing import Outgoing


@dataclass(frozen=True)
class Channel:
    """`name` is a reading's source, or a command's name. `topic` is a key of ros.topics, or a topic of our own.

    `write` is given the value and the time. `read` raises InputError for a broken message, and gives None for one
    that is about something else. A periodic command may be lost, since the next replaces it; any other is queued.
    """

    name: str
    topic: str
    kind: str
    write: Callable[[Outgoing, Any, int], Any]
    read: Callable[[Any], Any]
    depth: int = 1
    periodic: bool = True


@dataclass(frozen=True)
class Wiring:
    """`tracks` runs from the localiser to the controller, `feedback` from the machine, and `commands` to it."""

    tracks: Channel
    feedback: Sequence[Channel]
    commands: Sequence[Channel]

    def channel(self, name: str) -> Channel:
        return next(each for each in (self.tracks, *self.feedback, *self.commands) if each.name == name)

    def messages(self, outgoing: Outgoing, commands: Commands, now: int) -> Iterator[tuple[str, Any]]:
        """Each with its channel's `topic`."""
        for name, value in commands.parts():
            channel = self.channel(name)
            yield channel.topic, channel.write(outgoing, value, now)


def targets(config: CellConfig) -> Channel:
    return Channel(
        "tracks",
        "targets",
        "fod_ros/Targets",
        lambda outgoing, tracks, _: outgoing.targets(tracks),
        lambda message: incoming.tracks(message, config.frames),
    )


def odometry(config: CellConfig) -> Channel:
    return Channel(
        "odometry",
        "odometry",
        "nav_msgs/Odometry",
        lambda outgoing, reading, _: outgoing.odometry(reading, config.frames),
        lambda message: incoming.odometry(message, config.frames),
    )


def joints(names: Sequence[str]) -> Channel:
    return Channel(
        "joints",
        "joint_states",
        "sensor_msgs/JointState",
        lambda outgoing, reading, _: outgoing.joint_state(reading, names),
        lambda message: incoming.joints(message, names),
        depth=5,
    )


def trajectory(names: Sequence[str]) -> Channel:
    return Channel(
        "trajectory",
        "joint_trajectory",
        "trajectory_msgs/JointTrajectory",
        lambda outgoing, spline, _: outgoing.trajectory(spline, names),
        lambda message: incoming.waypoints(message, names),
    )


def speed(config: CellConfig) -> Channel:
    stamped = config.ros.stamped_velocity
    return Channel(
        "speed",
        "velocity",
        "geometry_msgs/TwistStamped" if stamped else "geometry_msgs/Twist",
        lambda outgoing, value, now: outgoing.velocity(value, now, config.frames.base, stamped),
        lambda message: (message.twist if stamped else message).linear.x,
    )


INPUTS = Channel(
    "inputs",
    "inputs",
    "fod_ros/DigitalIO",
    lambda outgoing, reading, _: outgoing.digital(reading.values, reading.stamp),
    incoming.digital,
    depth=10,
)
OUTPUTS = Channel(
    "outputs",
    "outputs",
    "fod_ros/DigitalIO",
    Outgoing.digital,
    lambda message: dict(zip(message.names, message.values, strict=False)),
)
