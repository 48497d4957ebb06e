import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from fod_ros import InputError
from fod_ros.core.events import Event
from fod_ros.journal.store import Journal, read_journal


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
