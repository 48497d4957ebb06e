"""MCAP files."""

import struct
from collections.abc import Collection, Iterator
from io import SEEK_END
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import MAGIC_SIZE, breakup_chunk

from fod_ros.replay.storage import Record, Storage

_LARGEST_RECORD = 2**30
_PREFIX, _MESSAGE = struct.Struct("<BQ"), struct.Struct("<HIQQ")
# Times, size and checksum; the length of the compression's name; and, if that is 0, the length of the records.
_PLAIN_CHUNK = struct.Struct("<28xI8x")


class McapStorage(Storage):
    def _read_index(self) -> bool:
        with self.path.open("rb") as file:
            try:
                summary = SeekingReader(file, record_size_limit=_LARGEST_RECORD).get_summary()
            except Exception:  # A damaged file raises whatever its bytes lead to.
                summary = None
        self._is_indexed = bool(summary and summary.statistics and summary.channels)
        if summary and summary.statistics:
            for number, channel in summary.channels.items():
                schema = summary.schemas.get(channel.schema_id)
                self.kinds[channel.topic] = schema.name if schema else ""
                self.counts[channel.topic] += summary.statistics.channel_message_counts.get(number, 0)
            if summary.statistics.message_count:
                # Some writers' statistics overlook a message at time zero.
                starts = (each.message_start_time for each in summary.chunk_indexes if each.message_index_offsets)
                self.span = (
                    min(starts, default=summary.statistics.message_start_time),
                    summary.statistics.message_end_time,
                )
        return self._is_indexed

    def records(self, topics: Collection[str] | None) -> Iterator[Record]:
        schemas, channels, unwanted = dict[int, str](), dict[int, str](), set[int]()
        with self.path.open("rb") as file:
            try:
                for record in _walk(file, unwanted, trusted=self._is_indexed):
                    if isinstance(record, Message) and record.channel_id not in unwanted:
                        yield Record(channels[record.channel_id], record.log_time, record.data)
                    elif isinstance(record, Schema):
                        schemas[record.id] = record.name
                    elif isinstance(record, Channel):
                        channels[record.id] = record.topic
                        unwanted.update([record.id] * (topics is not None and record.topic not in topics))
                        self.kinds.setdefault(record.topic, schemas.get(record.schema_id, ""))
            except Exception as error:  # As above, and each decompressor has its own.
                self.damage = type(error).__name__


def _walk(file: BinaryIO, unwanted: Collection[int], trusted: bool) -> Iterator[McapRecord]:
    """The library's readers copy every message thrice, wanted or not, which costs a third as much as detecting.

    Checksums would cost as much again, so they are for files that were never closed.
    """
    size, place = file.seek(0, SEEK_END), MAGIC_SIZE
    while True:
        file.seek(place)
        opcode, length = _PREFIX.unpack(file.read(_PREFIX.size))
        place = file.tell() + length
        if opcode in (Opcode.DATA_END, Opcode.FOOTER):
            return
        if not opcode or length > _LARGEST_RECORD or place > size:
            raise EOFError
        if opcode == Opcode.MESSAGE:
            channel, sequence, logged, published = _MESSAGE.unpack(file.read(_MESSAGE.size))
            if channel not in unwanted:
                data = file.read(length - _MESSAGE.size)
                yield Message(channel_id=channel, log_time=logged, data=data, publish_time=published, sequence=sequence)
        elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
            yield (Schema if opcode == Opcode.SCHEMA else Channel).read(ReadDataStream(file))
        elif opcode == Opcode.CHUNK:
            is_compressed = _PLAIN_CHUNK.unpack(file.read(_PLAIN_CHUNK.size))[0] > 0
            if trusted and not is_compressed:
                # Its records follow, just as they would outside a chunk.
                place = file.tell()
            else:
                file.seek(place - length)
                yield from breakup_chunk(Chunk.read(ReadDataStream(file)), validate_crc=not trusted)
