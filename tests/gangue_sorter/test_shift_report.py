import csv
from contextlib import closing
from datetime import datetime

from fod_ros.core.events import Event
from fod_ros.journal.store import Journal
from fod_ros.reports.gangue_sorter import write_report


def test_lumps_faults_and_downtime_fall_into_their_shifts(sorter, tmp_path):
    began = datetime(2027, 1, 5, 13, 50).timestamp()
    tally = {"shift_starts": ["6:00", "14:00"], "dropped_pulses": {"late": 1, "over_duty": 0}}
    # Sorting for 5 minutes; faulted for 8, across the change of shift; sorting for 2; killed for 3; sorting for 1.
    events = [(60 * start, "armed", {}) for start in (0, 13, 18)]
    events += [(t + 0.001, "tally", tally) for a, b in ((0, 300), (780, 905), (1080, 1140)) for t in range(a, b, 5)]
    lumps = [(10, "kept", 600), (11, "fired", 300), (12, "late", 100), (790, "kept", 50)]
    events += [(t, "lump", {"outcome": outcome, "kg": kg}) for t, outcome, kg in lumps]
    events += [(300, "plc_stopped", {}), (700, "reset", {}), (1140, "disarmed", {})]
    with closing(Journal(tmp_path / "j.sqlite", "gangue_sorter")) as journal:
        for seconds, name, data in sorted(events, key=lambda each: each[0]):
            journal.record(Event(name, 1, "<b>bold</b>", data), round((began + seconds) * 1e9))
    result = write_report(tmp_path / "j.sqlite", tmp_path / "out")
    with result["csv"].open() as file:
        rows = list(csv.DictReader(file))
    keys = ("lumps", "tonnes", "reject_share", "late_lumps", "faults", "sorting_minutes", "downtime_minutes")
    assert [row["shift_start"][:16] for row in rows] == ["2027-01-05 06:00", "2027-01-05 14:00"]
    assert [[float(row[key]) for key in keys] for row in rows] == [[3, 1, 0.3, 1, 1, 5, 5], [1, 0.05, 0, 0, 0, 3, 6]]
    assert (result["total"]["lumps"], result["total"]["dropped_pulses"]) == (4, 97)
    assert "&lt;b&gt;bold" in result["report"].read_text()


def test_an_empty_journal_gives_an_empty_report(sorter, tmp_path):
    Journal(tmp_path / "j.sqlite", "gangue_sorter").close()
    result = write_report(tmp_path / "j.sqlite", tmp_path)
    assert (result["shifts"], result["total"]["reject_share"]) == ([], None)
