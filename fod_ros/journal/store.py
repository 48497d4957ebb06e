"""The journal: a cell's events in SQLite, written by a thread of its own so that a slow disk never delays control."""

import json
import os
import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event as Signal
from threading import Thread
from typing import Any

from fod_ros.core.errors import InputError
from fod_ros.core.events import Effect, Event

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"FODJ", "big")
_MOST_WAITING = 100_000
_MOST_WAITING_BYTES = 256 * 2**20
_RETRY_SECONDS = 1.0
_RESERVE_BYTES = 32 * 2**20
_PRUNED_AT_ONCE = 8
_BATCH_BYTES = 4 * 2**20
_PAGES = "pragma_page_count, pragma_freelist_count, pragma_page_size"
# Each takes the file from the version that is its index to the next.
_MIGRATIONS = (
    "CREATE TABLE events (written INTEGER, stamp INTEGER, name TEXT, words TEXT, data TEXT);",
    """ALTER TABLE events ADD COLUMN kept INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE photos (event INTEGER, name TEXT, jpeg BLOB);
    CREATE INDEX photos_by_event ON photos (event);
    CREATE TABLE about (cell TEXT);""",
)


@dataclass(frozen=True)
class Entry:
    """`stamp` is the cell's clock, which may be simulated; `written` is Unix time in nanoseconds."""

    number: int
    written: int
    stamp: int
    name: str
    words: str
    data: dict[str, Any]


class Journal:
    """While it is open, a file beside it holds disk space in reserve.

    When the disk fills, records get that space, and that of the oldest events that are not records.
    """

    def __init__(self, path: Path, cell: str, max_mb: float = 2000) -> None:
        self._most_bytes, self._reserve = max_mb * 2**20, path.with_name(f"{path.name}-reserve")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # One that a killed run left behind may be all the room there is.
            self._reserve.unlink(missing_ok=True)
            self._database = _opened(path, cell)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot open the journal {path}: {error}. Set journal.folder to a writable one."
            ) from None
        self._has_room = self._set_room_aside()
        self._unqueued = self._unwritten = self._bytes_queued = self._bytes_taken = 0
        self._waiting: deque[tuple[int, Event]] = deque()
        self._written: deque[Event] = deque(maxlen=_MOST_WAITING)
        self._stuck: list[tuple[int, Event]] = []
        self._wake, self._closing = Signal(), False
        self._writer = Thread(target=self._write, daemon=True)
        self._writer.start()

    @property
    def lost(self) -> int:
        """Events that a full or failing disk has kept out. Records among them are still being tried."""
        return self._unqueued + self._unwritten + len(self._stuck)

    def record(self, event: Event, written: int | None = None) -> None:
        is_behind = len(self._waiting) >= _MOST_WAITING or self._bytes_queued - self._bytes_taken > _MOST_WAITING_BYTES
        if is_behind and event.effect is not Effect.RECORD:
            self._unqueued += 1
            return
        self._bytes_queued += _weight(event)
        self._waiting.append((written or time.time_ns(), event))
        self._wake.set()

    def newly_written(self) -> Iterator[Event]:
        """The events that have reached the disk since this was last asked, or that were given up. Without photos."""
        while self._written:
            yield self._written.popleft()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._writer.join()
        self._reserve.unlink(missing_ok=True)
        self._database.close()

    def _write(self) -> None:
        is_last = False
        while not is_last or self._waiting:
            if not self._waiting:
                self._wake.wait(_RETRY_SECONDS if self._stuck else None)
            self._wake.clear()
            is_last = self._closing
            batch = self._stuck + self._take()
            self._has_room = self._has_room or self._set_room_aside()
            if self._has_room and self._store(batch):
                self._stuck = []
                continue
            self._has_room = False
            with suppress(OSError):
                self._reserve.unlink()
            records = [each for each in batch if each[1].effect is Effect.RECORD]
            self._settle(event for _, event in batch if event.effect is not Effect.RECORD)
            self._unwritten += len(batch) - len(records)
            self._stuck = records
            while self._stuck and self._store(self._stuck[:1]):
                self._stuck = self._stuck[1:]

    def _take(self) -> list[tuple[int, Event]]:
        """A batch is kept well under the reserve, since the write-ahead log grows by that much."""
        batch, limit = [], self._bytes_taken + _BATCH_BYTES
        while self._waiting and self._bytes_taken < limit:
            batch.append(self._waiting.popleft())
            self._bytes_taken += _weight(batch[-1][1])
        return batch

    def _settle(self, events: Iterable[Event]) -> None:
        self._written.extend(replace(event, photos={}) for event in events)

    def _store(self, batch: list[tuple[int, Event]]) -> bool:
        database = self._database
        try:
            if not self._has_room:
                # An emptied log is written again from its start, so it needs no more of the disk.
                with suppress(sqlite3.Error):
                    database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            with database:
                if not self._has_room:
                    size = database.execute(f"SELECT page_count * page_size FROM {_PAGES}").fetchone()[0]
                    self._prune(size - 2 * sum(_weight(event) for _, event in batch))
                for written, event in batch:
                    _insert(database, written, event)
                self._prune(self._most_bytes)
        except sqlite3.Error:
            return False
        self._settle(event for _, event in batch)
        return True

    def _prune(self, most_bytes: float) -> None:
        used = f"SELECT (page_count - freelist_count) * page_size FROM {_PAGES}"
        oldest = f"(SELECT rowid FROM events WHERE NOT kept ORDER BY rowid LIMIT {_PRUNED_AT_ONCE})"
        while self._database.execute(used).fetchone()[0] > most_bytes:
            self._database.execute(f"DELETE FROM photos WHERE event IN {oldest}")
            if not self._database.execute(f"DELETE FROM events WHERE rowid IN {oldest}").rowcount:
                return

    def _set_room_aside(self) -> bool:
        try:
            if shutil.disk_usage(self._reserve.parent).free < _RESERVE_BYTES + _BATCH_BYTES:
                return False
            with self._reserve.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, _RESERVE_BYTES)
        except OSError:
            with suppress(OSError):
                self._reserve.unlink()
            return False
        return True


def add_record(path: Path, event: Event) -> None:
    """To a journal that a running cell may have open. It is on disk when this returns."""
    try:
        with closing(_opened(path, cell_of(path))) as database, database:
            _insert(database, time.time_ns(), event)
    except sqlite3.Error as error:
        raise InputError(f"Cannot write to the journal {path}: {error}. Check the free space.") from None


def _weight(event: Event) -> int:
    return 256 + sum(map(len, event.photos.values()))


def _insert(database: sqlite3.Connection, written: int, event: Event) -> None:
    row = (written, event.stamp, event.name, event.words, json.dumps(dict(event.data)), event.effect is Effect.RECORD)
    number = database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid
    database.executemany("INSERT INTO photos VALUES (?, ?, ?)", [(number, *photo) for photo in event.photos.items()])


def _opened(path: Path, cell: str) -> sqlite3.Connection:
    database, version = sqlite3.connect(path, check_same_thread=False), 0
    if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        version = _version(database, path)
        if (owner := _cell(database, version)) != cell:
            raise InputError(f"{path} is the journal of a {owner}, not of a {cell}. Check the path.")
    # Some builds overwrite what is deleted, which would double the writing and take room on a full disk.
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;")
    if version < FORMAT_VERSION:
        marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        with database:
            database.executescript(f"BEGIN; {marks} {' '.join(_MIGRATIONS[version:])}")
            database.execute("INSERT INTO about VALUES (?)", (cell,))
    return database


def read_journal(path: Path, names: Collection[str] = (), after: int = 0) -> Iterator[Entry]:
    """In order, from the one after that number. Given `names`, only those events."""
    only = f"AND name IN ({', '.join('?' * len(names))})" if names else ""
    with _reading(path) as (database, _):
        query = f"SELECT rowid, written, stamp, name, words, data FROM events WHERE rowid > ? {only} ORDER BY rowid"
        for number, written, stamp, name, words, data in database.execute(query, (after, *names)):
            yield Entry(number, written, stamp, name, words, json.loads(data))


def read_photos(path: Path, number: int) -> dict[str, bytes]:
    """The JPEG files of the entry with that number."""
    with _reading(path) as (database, version):
        return dict(database.execute("SELECT name, jpeg FROM photos WHERE event = ?", (number,))) if version > 1 else {}


def cell_of(path: Path) -> str:
    with _reading(path) as (database, version):
        return _cell(database, version)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    try:
        # Reading makes files beside a journal, which a full or read-only disk forbids. With no log, none is needed.
        is_stuck = not os.access(path.parent, os.W_OK) or shutil.disk_usage(path.parent).free < _BATCH_BYTES
        mode = "mode=ro&immutable=1" if is_stuck and not path.with_name(f"{path.name}-wal").exists() else "mode=ro"
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as database:
            yield database, _version(database, path)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the journal {path}: {error}. Check the path.") from None


def _cell(database: sqlite3.Connection, version: int) -> str:
    # Version 1 had only the one cell.
    return str(database.execute("SELECT cell FROM about").fetchone()[0]) if version > 1 else "cotton_picker"


def _version(database: sqlite3.Connection, path: Path) -> int:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is a database, but not a fod_ros journal. Check the path.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer fod_ros. Upgrade to open it.")
    return int(version)
