"""A patrol's journal, as those who keep it and those who read it need it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fod_ros.cells.highway_patrol.events import MARKED
from fod_ros.cells.highway_patrol.ledger import FORMAT_VERSION, LEDGER_EVENTS, STATUSES, Find, Ledger
from fod_ros.core.errors import InputError, choices
from fod_ros.core.events import Event
from fod_ros.journal.store import Entry, add_record, cell_of, read_journal, read_photos

CELL_NAME = "highway_patrol"
# Stamps before 2001 are a simulation's, which start near zero.
_UNIX_TIMES_FROM = 10**18


class Archive:
    def __init__(self, path: Path, ledger: Ledger | None = None) -> None:
        if (cell := cell_of(path)) != CELL_NAME:
            raise InputError(f"{path} is the journal of a {cell}, not of a {CELL_NAME}. Check the path.")
        self.path, self.ledger = path, ledger or Ledger()
        self.notes: dict[int, str] = {}
        self._entries: dict[int, list[Entry]] = {}
        self._read_to = 0
        self.catch_up(LEDGER_EVENTS)

    def catch_up(self, names: tuple[str, ...] = (MARKED,)) -> None:
        """Takes in what others have written since."""
        for entry in read_journal(self.path, names, after=self._read_to):
            self._read_to = entry.number
            self.ledger.remember(entry.name, entry.data)
            if entry.name == MARKED:
                self.notes[entry.data["number"]] = entry.data["note"]
            else:
                self._entries.setdefault(entry.data["number"], []).append(entry)

    def photos(self, find: Find) -> dict[str, bytes]:
        """The best ones, since a later pass stores its own only if they are better."""
        stored = (read_photos(self.path, entry.number) for entry in reversed(self._entries[find.number]))
        return next(filter(None, stored), {})

    def times(self, find: Find) -> tuple[int, int]:
        """When it was first and last seen, in Unix time."""
        first, last = self._entries[find.number][0], self._entries[find.number][-1]
        if find.first_seen >= _UNIX_TIMES_FROM:
            return find.first_seen, find.last_seen
        return unix_time_of(first, first.data["first_seen"]), unix_time_of(last, last.data["last_seen"])

    def mark(self, number: int, status: str, note: str, now: int) -> None:
        if status not in STATUSES:
            raise InputError(f"There is no mark '{status}'. {choices(status, STATUSES)}")
        if number not in self.ledger.finds:
            raise InputError(f"{self.path} has no find {number}. fod report lists its {len(self.ledger.finds)}.")
        data = {"format_version": FORMAT_VERSION, "number": number, "status": status, "note": note, "at": now}
        add_record(self.path, Event(MARKED, now, f"Number {number} is {status}.", data))
        self.catch_up()


def unix_time_of(entry: Entry, stamp: int) -> int:
    return stamp if stamp >= _UNIX_TIMES_FROM else entry.written + stamp - entry.stamp


@contextmanager
def sole_patrol(journal: Path) -> Iterator[None]:
    """Two patrols on one journal would give their finds the same numbers."""
    with journal.with_name(f"{journal.name}-patrol").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another patrol is writing to {journal}. Stop it, or use another journal.") from None
        yield
