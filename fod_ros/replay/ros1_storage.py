"""ROS 1's .bag files."""

import bz2
import struct
from collections.abc import Collection, Iterator
from io import BytesIO
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader, ReaderError

from fod_ros.replay.storage import Record, Storage

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
_LARGEST_RECORD = 2**30


class Ros1Storage(Storage):
    """Messages are read without the index, which a recorder writes last and so loses to a power cut."""

    is_ros1 = True

    def _read_index(self) -> bool:
        try:
            with Reader(self.path) as reader:
                for connection in reader.connections:
                    self.kinds[connection.topic] = connection.msgtype
                    self.counts[connection.topic] += connection.msgcount
                self.span = (reader.start_time, reader.end_time - 1) if reader.message_count else None
        except (ReaderError, struct.error, ValueError, AssertionError):
            self.damage = "it has no index"
        return not self.damage

    def records(self, topics: Collection[str] | None) -> Iterator[Record]:
        names: dict[bytes, str] = {}
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            try:
                for header, data in _records(file):
                    if header[b"op"] == _CONNECTION:
                        names[header[b"conn"]] = topic = header[b"topic"].decode()
                        self.kinds.setdefault(topic, _fields(data)[b"type"].decode())
                    elif header[b"op"] == _MESSAGE and (topics is None or names[header[b"conn"]] in topics):
                        seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                        yield Record(names[header[b"conn"]], seconds * 10**9 + nanoseconds, data)
            except (EOFError, KeyError, OSError, RuntimeError, ValueError, struct.error) as error:
                self.damage = self.damage or type(error).__name__


def _records(stream: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while (block := _block(stream)) is not None:
        header = _fields(block)
        if header[b"op"] == _CHUNK and header[b"compression"] == b"none":
            # Its records follow in the file itself, whether or not its length was ever filled in.
            stream.read(4)
        elif header[b"op"] == _CHUNK:
            decompress = bz2.decompress if header[b"compression"] == b"bz2" else lz4.frame.decompress
            yield from _records(BytesIO(decompress(_block(stream) or b"")))
        elif (data := _block(stream)) is not None:
            yield header, data


def _block(stream: BinaryIO) -> bytes | None:
    """The bytes that follow their own length, or None at the end."""
    if not (prefix := stream.read(4)):
        return None
    (length,) = struct.unpack("<I", prefix)
    if length > _LARGEST_RECORD or len(data := stream.read(length)) < length:
        raise EOFError
    return data


def _fields(block: bytes) -> dict[bytes, bytes]:
    stream = BytesIO(block)
    return {field.partition(b"=")[0]: field.partition(b"=")[2] for field in iter(lambda: _block(stream), None) if field}
