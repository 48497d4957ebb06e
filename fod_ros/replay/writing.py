"""A standard ROS 2 bag in MCAP, with the definitions of its types inside."""

from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from fod_ros.core.errors import require_new
from fod_ros.replay.types import TYPES

# The newest that Humble's tools can read.
_METADATA_VERSION = 8
_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    100,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    False,
)


class BagWriter:
    """Topics that do not start with a slash are put under `namespace`."""

    def __init__(self, folder: Path, namespace: str) -> None:
        require_new(folder)
        self._writer = Writer(folder, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)  # type: ignore[arg-type]
        self._writer.open()
        self._namespace = namespace.rstrip("/")
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, message: Any, time: int, latched: bool = False) -> None:
        kind = message.__msgtype__
        self.write_serialised(topic, kind, time, TYPES.serialize_cdr(message, kind), latched)

    def write_serialised(self, topic: str, kind: str, time: int, data: bytes | memoryview, latched: bool) -> None:
        if topic not in self._connections:
            name = topic if topic.startswith("/") else f"{self._namespace}/{topic}"
            qualities = [_LATCHED] * latched
            self._connections[topic] = self._writer.add_connection(
                name, kind, typestore=TYPES, offered_qos_profiles=qualities
            )
        self._writer.write(self._connections[topic], time, data)

    def close(self) -> None:
        self._writer.close()
