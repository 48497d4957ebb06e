import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from fod_ros import InputError
from fod_ros.core.events import EVENTS, Effect, Event
from fod_ros.journal.store import Entry, Journal, add_record, cell_of, read_journal, read_photos


def test_later_runs_add_to_a_journal_and_the_report_counts_them(tmp_path, fod, cell):
    path = tmp_path / "cell #1?.sqlite"
    for event in (Event("boll_picked", 1, data={"track": 3}), Event("stale_joints", 2, "'); DROP TABLE events; --")):
        with closing(Journal(path, "cotton_picker")) as journal:
            journal.record(event)
    assert next(read_journal(path)).data == {"track": 3}
    report = fod("report", path)
    assert report["events"] == {"boll_picked": 1, "stale_joints": 1}
    assert report["faults"][0]["message"].endswith("DROP TABLE events; --")


def test_what_was_written_survives_a_kill(tmp_path):
    script = f"""
import os, pathlib
from fod_ros.core.events import Event
from fod_ros.journal.store import Journal, read_journal
path = pathlib.Path({str(tmp_path / "j")!r})
journal = Journal(path, "cotton_picker")
for stamp in range(5000):
    journal.record(Event("armed", stamp))
while len(list(read_journal(path))) < 20:
    pass
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == -9
    stamps = [entry.stamp for entry in read_journal(tmp_path / "j")]
    assert stamps == list(range(max(20, len(stamps))))


def test_someone_elses_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE mine (x)")
    before = (tmp_path / "other").read_bytes()
    with pytest.raises(InputError, match="not a fod_ros journal"):
        Journal(tmp_path / "other", "cotton_picker")
    assert (tmp_path / "other").read_bytes() == before


@pytest.fixture
def kinds(monkeypatch):
    monkeypatch.setitem(EVENTS, "find", (Effect.RECORD, "Found."))
    monkeypatch.setitem(EVENTS, "capture", (Effect.ROUTINE, "Captured."))


def test_past_its_size_the_oldest_events_go_and_records_stay(tmp_path, kinds):
    with closing(Journal(tmp_path / "j", "cotton_picker", max_mb=4)) as journal:
        for stamp in range(400):
            journal.record(
                Event("capture" if stamp % 20 else "find", stamp, photos={"it": bytes([stamp % 256]) * 50_000})
            )
    entries = list(read_journal(tmp_path / "j"))
    assert [each.stamp for each in entries if each.name == "find"] == list(range(0, 400, 20))
    kept = [each.stamp for each in entries if each.name == "capture"]
    assert len(kept) > 45
    assert kept == [stamp for stamp in range(kept[0], 400) if stamp % 20]
    assert read_photos(tmp_path / "j", entries[1].number) == {"it": bytes([20]) * 50_000}
    # The file keeps the room that one batch took before pruning.
    assert sum(each.stat().st_size for each in tmp_path.iterdir()) < 9 * 2**20


def test_a_journal_of_version_1_opens_whole(tmp_path, kinds):
    with closing(sqlite3.connect(path := tmp_path / "old")) as database:
        database.executescript(f"""
            PRAGMA application_id = {int.from_bytes(b"FODJ", "big")}; PRAGMA user_version = 1;
            PRAGMA journal_mode = WAL;
            CREATE TABLE events (written INTEGER, stamp INTEGER, name TEXT, words TEXT, data TEXT);
            INSERT INTO events VALUES (10, 1, 'armed', 'Armed.', '{{}}'),
                (20, 2, 'boll_picked', 'Yes.', '{{"track": 3}}');
        """)
    old = [Entry(1, 10, 1, "armed", "Armed.", {}), Entry(2, 20, 2, "boll_picked", "Yes.", {"track": 3})]
    assert (list(read_journal(path)), cell_of(path), read_photos(path, 1)) == (old, "cotton_picker", {})
    with closing(Journal(path, "cotton_picker")) as journal:
        journal.record(Event("find", 3, photos={"it": b"jpeg"}))
        add_record(path, Event("find", 4))
    assert list(read_journal(path))[:2] == old
    assert sorted(each.stamp for each in read_journal(path, after=2)) == [3, 4]
    assert {"it": b"jpeg"} in (read_photos(path, 3), read_photos(path, 4))


FILLING = """
import os, sys, time
from pathlib import Path
from fod_ros.core.events import EVENTS, Effect, Event
from fod_ros.journal.store import Journal, read_journal, read_photos
EVENTS.update(find=(Effect.RECORD, ""), capture=(Effect.ROUTINE, ""))
path, ballast = Path(sys.argv[1], "j"), Path(sys.argv[1], "ballast")

def fill():
    with ballast.open("ab", buffering=0) as file:
        try:
            while file.write(bytes(2**16)):
                pass
        except OSError:
            return

def find(stamp, seconds=30):
    journal.record(Event("find", stamp, photos={"it": bytes(20_000)}))
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if any(event.name == "find" for event in journal.newly_written()):
            return True
        time.sleep(0.001)

def stored():
    return [each.stamp for each in read_journal(path, ["find"])]

# The journal's own captures fill the disk. Then something else takes even the reserve's room.
journal = Journal(path, "cotton_picker")
for stamp in range(200):
    journal.record(Event("capture", stamp, photos={"it": bytes(300_000)}))
    assert find(stamp)
assert journal.lost > 50, journal.lost
fill()
for stamp in range(200, 500):
    assert find(stamp), stamp
assert stored() == list(range(500))

# With nothing left to give up, a record waits, unannounced, until there is room.
stamp = 500
while find(stamp, seconds=1.5):
    stamp += 1
    fill()
assert stored()[:stamp] == list(range(stamp))
ballast.unlink()
journal.close()
fill()
assert stored() == list(range(stamp + 1))
assert read_photos(path, next(read_journal(path, ["find"])).number) == {"it": bytes(20_000)}
"""


def test_a_full_disk_loses_no_record(tmp_path):
    own_disk = ["unshare", "--mount", "--map-root-user", "sh", "-c", 'mount -t tmpfs -o size=56m disk "$0" && "$@"']
    if subprocess.run([*own_disk, tmp_path, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk of its own")
    done = subprocess.run(
        [*own_disk, tmp_path, sys.executable, "-c", FILLING, tmp_path], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
