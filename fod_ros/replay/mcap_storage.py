"""MCAP files."""

from collections.abc import Collection, Iterator

from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader

from fod_ros.replay.storage import Record, Storage

_LARGEST_RECORD = 2**30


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
        schemas, channels = dict[int, str](), dict[int, str]()
        with self.path.open("rb") as file:
            # Checksums cost as much as the reading, so they are for files that were never closed.
            reader = StreamReader(file, validate_crcs=not self._is_indexed, record_size_limit=_LARGEST_RECORD)
            try:
                for record in reader.records:
                    if isinstance(record, Message):
                        if topics is None or channels[record.channel_id] in topics:
                            yield Record(channels[record.channel_id], record.log_time, record.data)
                    elif isinstance(record, Schema):
                        schemas[record.id] = record.name
                    elif isinstance(record, Channel):
                        channels[record.id] = record.topic
                        self.kinds.setdefault(record.topic, schemas.get(record.schema_id, ""))
            except Exception as error:  # As above, and each decompressor has its own.
                self.damage = type(error).__name__
