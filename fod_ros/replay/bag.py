"""A ROS 1 or ROS 2 bag, read from its storage files alone: metadata.yaml is often missing, or wrong."""

import re
import struct
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, TypeVar

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fod_ros.core.errors import InputError
from fod_ros.core.files import read_yaml
from fod_ros.replay import ros1_storage
from fod_ros.replay.mcap_storage import McapStorage
from fod_ros.replay.sqlite_storage import SqliteStorage, with_journal_applied
from fod_ros.replay.storage import Record, Storage
from fod_ros.replay.types import TYPES, full_name

_STORAGE_FILE = re.compile(r"[^.].*\.(db3|mcap|bag|bag\.active)(\.zstd)?", re.IGNORECASE)
_ZSTD = b"\x28\xb5\x2f\xfd"
_LARGEST_MESSAGE = 2**30
_BATCH_BYTES = 2**21
_BATCH_RECORDS = 16
_BATCHES_AHEAD = 3
Prepared = TypeVar("Prepared")


class Bag(ExitStack):
    """`kinds` and `counts` are by topic. Close it to delete any decompressed copies."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path, self._problems = path, list[str]()
        files = _storage_files(path)
        self._parts = {file: part for file in files if (part := self._open(file))}
        if not self._parts:
            raise InputError("\n".join(self._problems))
        self._problems += _missing_files(path, files)
        parts = self._parts.values()
        self.kinds = {topic: full_name(kind) for part in parts for topic, kind in sorted(part.kinds.items())}
        self.counts = {topic: sum(part.counts[topic] for part in parts) for topic in self.kinds}
        times = [time for part in parts for time in part.span or ()]
        self.start, self.end = min(times, default=0), max(times, default=0)
        self._is_ros1 = any(part.is_ros1 for part in parts)

    @property
    def problems(self) -> list[str]:
        """What could not be read. Some damage shows only once the messages are."""
        return self._problems + [
            f"{file} is cut off or damaged ({part.damage}). What comes before the damage was read."
            for file, part in self._parts.items()
            if part.damage
        ]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in self._parts.values():
            if any(part.counts[topic] for topic in topics):
                yield from part.records(topics)

    def read_ahead(self, topics: Collection[str], prepare: Callable[[Record], Prepared]) -> Iterator[Prepared]:
        """The records, each read and prepared on another thread while the caller works on those before."""
        records = self.records(topics)

        def next_batch() -> list[Prepared]:
            batch, size = list[Prepared](), 0
            while size < _BATCH_BYTES and len(batch) < _BATCH_RECORDS and (record := next(records, None)):
                batch.append(prepare(record))
                size += len(record.data)
            return batch

        with ThreadPoolExecutor(1) as reader:
            coming = deque(reader.submit(next_batch) for _ in range(_BATCHES_AHEAD))
            while batch := coming.popleft().result():
                coming.append(reader.submit(next_batch))
                yield from batch

    def decode(self, record: Record) -> Any:
        kind, data = self.kinds[record.topic], record.data
        try:
            if self._is_ros1:
                message = _ros1_types().deserialize_ros1(data, kind)
                is_info = kind.endswith("/CameraInfo")
                return SimpleNamespace(**{key.lower(): v for key, v in vars(message).items()}) if is_info else message
            if data[:4] == _ZSTD:
                data = zstandard.ZstdDecompressor().stream_reader(data).read(_LARGEST_MESSAGE)
            return TYPES.deserialize_cdr(data, kind)
        except (SerdeError, zstandard.ZstdError, struct.error, AssertionError, LookupError, TypeError, ValueError):
            raise InputError(f"A message on {record.topic} is damaged, or is not a standard {kind}.") from None

    def first_messages(self, topics: Collection[str]) -> dict[str, Any]:
        found, left = {}, Counter({topic: self.counts[topic] for topic in topics if self.counts[topic]})
        for record in self.records(set(left)):
            left[record.topic] -= 1
            if record.topic not in found:
                with suppress(InputError):
                    found[record.topic] = self.decode(record)
            if all(topic in found or count <= 0 for topic, count in left.items()):
                break
        return found

    def _open(self, file: Path) -> Storage | None:
        scratch = Path(self.enter_context(TemporaryDirectory(prefix="fod_bag_")))
        plain = _decompressed(file, scratch) if _starts_with(file, _ZSTD) else file
        if _starts_with(plain, b"SQLite format 3"):
            return SqliteStorage(with_journal_applied(plain, scratch))
        if _starts_with(plain, b"\x89MCAP"):
            return McapStorage(plain)
        if _starts_with(plain, ros1_storage.MAGIC):
            return ros1_storage.Ros1Storage(plain)
        what = "is not an MCAP, sqlite3 or ROS 1 bag" if plain.stat().st_size else "is empty: nothing was written to it"
        self._problems.append(f"{file} {what}.")
        return None


def _storage_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"There is no {path}. Give a bag's folder, or its .mcap, .db3 or .bag file.")
    if path.is_file() and path.name != "metadata.yaml":
        return [path]
    folder = path if path.is_dir() else path.parent
    # A recorder that was stopped while compressing leaves the whole file beside the half-compressed one.
    found = [file for file in folder.iterdir() if file.is_file() and _STORAGE_FILE.fullmatch(file.name)]
    files = [file for file in found if file.suffix != ".zstd" or file.with_suffix("") not in found]
    if not files:
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file. Give one bag's own folder.")
    # The parts of one recording end in their numbers. ROS 1 also puts each part's own date in its name.
    stems = [re.sub(r"\.(db3|mcap|bag).*$", "", file.name, flags=re.IGNORECASE) for file in files]
    parts = [re.fullmatch(r"(.*?)(\d{4}(?:-\d\d){5})?_(\d+)", stem) for stem in stems]
    is_one = len({part and part[1] for part in parts}) == 1 and len({part and part[3] for part in parts}) == len(files)
    if not is_one:
        raise InputError(f"{folder} holds several recordings. Give one of: {', '.join(sorted(f.name for f in files))}.")
    return sorted(files, key=lambda file: [int(number) for number in re.findall(r"\d+", file.name)])


def _missing_files(path: Path, files: list[Path]) -> list[str]:
    metadata = files[0].with_name("metadata.yaml")
    if path in files or not metadata.exists():
        return []
    try:
        listed = {Path(name).name for name in read_yaml(metadata)["rosbag2_bagfile_information"]["relative_file_paths"]}
    except (InputError, KeyError, TypeError):
        return []
    there = {file.name.removesuffix(".zstd") for file in files}
    lost = sorted(name for name in listed if name.removesuffix(".zstd") not in there)
    return [f"{metadata} lists {', '.join(lost)}, which cannot be found."] * (len(listed) > len(there))


def _starts_with(file: Path, magic: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _decompressed(file: Path, scratch: Path) -> Path:
    """As much as can be. If that is not all, the storage will say that it is cut off."""
    with file.open("rb") as source, (scratch / file.stem).open("wb") as target, suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(source, target)
    return scratch / file.stem


@cache
def _ros1_types() -> Typestore:
    types = get_typestore(Stores.ROS1_NOETIC)
    for kind in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"):
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return types
