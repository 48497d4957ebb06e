"""ROS 2's sqlite3 files."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from fod_ros.replay.storage import Record, Storage


def with_journal_applied(path: Path, scratch: Path) -> Path:
    """A recorder that died may have left its last messages in a write-ahead log. They are merged into a copy."""
    log = path.with_name(f"{path.name}-wal")
    if not log.exists() or not log.stat().st_size:
        return path
    for file in (path, log):
        shutil.copyfile(file, scratch / file.name)
    with closing(sqlite3.connect(scratch / path.name)) as database, suppress(sqlite3.DatabaseError):
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return scratch / path.name


class SqliteStorage(Storage):
    def _read_index(self) -> bool:
        self._topics = {number: (name, kind) for number, name, kind in self._rows("SELECT id, name, type FROM topics")}
        self.kinds = dict(self._topics.values())
        for number, time in self._rows("SELECT topic_id, timestamp FROM messages ORDER BY id"):
            if number in self._topics:
                self._count(self._topics[number][0], time)
        return True

    def records(self, topics: Collection[str] | None) -> Iterator[Record]:
        wanted = ",".join(str(int(n)) for n, (name, _) in self._topics.items() if topics is None or name in topics)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({wanted}) ORDER BY id"
        return (Record(self._topics[number][0], time, data) for number, time, data in self._rows(query))

    def _rows(self, query: str) -> Iterator[Any]:
        # Immutable, so that SQLite writes nothing beside the user's file.
        try:
            with closing(
                sqlite3.connect(f"{self.path.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False)
            ) as database:
                # Without this, a file shorter than its header says is refused whole.
                database.execute("PRAGMA writable_schema = ON")
                yield from database.execute(query)
        except sqlite3.DatabaseError as error:
            self.damage = str(error)
