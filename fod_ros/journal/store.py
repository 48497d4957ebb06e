"""The journal: a cell's events in SQLite, written by a thread of its own so that a slow disk never delays control."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from queue import Full, Queue
from threading import Thread
from typing import Any

from fod_ros.core.errors import InputError
from fod_ros.core.events import Event

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"FODJ", "big")
_MOST_WAITING = 10_000


@dataclass(frozen=True)
class Entry:
    """`stamp` is the cell's clock, which may be simulated; `written` is Unix time in nanoseconds."""

    written: int
    stamp: int
    name: str
    words: str
    data: dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, check_same_thread=False)
            if self._database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                _check_format(self._database, path)
            self._database.executescript(f"""
                PRAGMA application_id = {_APPLICATION_ID};
                PRAGMA user_version = {FORMAT_VERSION};
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                CREATE TABLE IF NOT EXISTS events (written INTEGER, stamp INTEGER, name TEXT, words TEXT, data TEXT);
            """)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"Cannot open the journal {path}: {error}. Set journal.folder to a writable one."
            ) from None
        self._unqueued = self._unwritten = 0
        self._waiting: Queue[tuple[int, Event] | None] = Queue(_MOST_WAITING)
        self._writer = Thread(target=self._write, daemon=True)
        self._writer.start()

    @property
    def lost(self) -> int:
        """Events that a full or failing disk kept out."""
        return self._unqueued + self._unwritten

    def record(self, event: Event) -> None:
        try:
            self._waiting.put_nowait((time.time_ns(), event))
        except Full:
            self._unqueued += 1

    def close(self) -> None:
        self._waiting.put(None)
        self._writer.join()
        self._database.close()

    def _write(self) -> None:
        for written, event in iter(self._waiting.get, None):
            row = (written, event.stamp, event.name, event.words, json.dumps(dict(event.data)))
            try:
                with self._database:
                    self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", row)
            except sqlite3.Error:
                self._unwritten += 1


def read_journal(path: Path) -> Iterator[Entry]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            _check_format(database, path)
            for written, stamp, name, words, data in database.execute("SELECT * FROM events ORDER BY rowid"):
                yield Entry(written, stamp, name, words, json.loads(data))
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the journal {path}: {error}. Check the path.") from None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is a database, but not a fod_ros journal. Check the path.")
    if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer fod_ros. Upgrade to open it.")
