"""A sorter's journal as figures for each shift, in HTML and CSV."""

import csv
import io
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from fod_ros.core.events import EVENTS, Effect
from fod_ros.core.files import write_atomically
from fod_ros.core.types import SECOND
from fod_ros.journal.store import Entry, read_journal
from fod_ros.reports.page import local_time, write_page

FORMAT_VERSION = 1
_FAULTS_SHOWN = 100
_WHILE_SORTING = ("armed", "dry_run", "tally", "lump")
# A sorting cell writes a tally every 5 s, so a longer silence than this, in s, means that it was not running.
_SILENCE = 15
_COUNTED = ("late", "spared", "over_duty", "out_of_reach", "would_fire")


def write_report(journal: Path, folder: Path) -> dict[str, Any]:
    """Shifts begin at the local times that the cell was last run with."""
    last_tally = deque(read_journal(journal, ["tally"]), maxlen=1)
    starts = tuple(last_tally[0].data["shift_starts"]) if last_tally else ("00:00",)
    shifts: defaultdict[float, Counter[str]] = defaultdict(Counter)
    faults: deque[tuple[str, str]] = deque(maxlen=_FAULTS_SHOWN)
    previous: Entry | None = None
    for entry in read_journal(journal):
        now = entry.written / SECOND
        totals = shifts[_shift_of(int(now // 60), starts)[0]]
        if previous:
            then = previous.written / SECOND
            was_sorting = previous.name in _WHILE_SORTING and entry.name != "armed" and now - then < _SILENCE
            for shift, seconds in _spread(then, now, starts):
                shifts[shift]["sorting" if was_sorting else "down"] += seconds  # type: ignore[assignment]
        _count(entry, totals)
        if EVENTS.get(entry.name, (None,))[0] is Effect.FAULT:
            totals["faults"] += 1
            faults.append((local_time(now), entry.words))
        previous = entry
    rows = {local_time(start, "minutes"): _figures(totals) for start, totals in sorted(shifts.items())}
    whole = _figures(sum(shifts.values(), Counter[str]()))
    write_page(folder / "report.html", "gangue_sorter.html", shifts=rows, whole=whole, faults=faults)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("shift_start", *whole, "format_version"))
    writer.writerows((start, *row.values(), FORMAT_VERSION) for start, row in rows.items())
    write_atomically(folder / "shifts.csv", text.getvalue().encode())
    listed = [{"shift_start": start, **row} for start, row in rows.items()]
    return {"total": whole, "shifts": listed, "report": folder / "report.html", "csv": folder / "shifts.csv"}


def _count(entry: Entry, totals: Counter[str]) -> None:
    if entry.name == "lump":
        outcome, kg = entry.data["outcome"], entry.data["kg"]
        totals["lumps"] += 1
        totals["kg"] += kg
        totals[outcome] += 1
        totals[f"{outcome}_kg"] += kg
    elif entry.name == "tally":
        totals["dropped_pulses"] += sum(entry.data["dropped_pulses"].values())


def _figures(totals: Counter[str]) -> dict[str, Any]:
    return {
        "lumps": totals["lumps"],
        "tonnes": round(totals["kg"] / 1000, 3),
        "rejected_lumps": totals["fired"],
        "rejected_tonnes": round(totals["fired_kg"] / 1000, 3),
        "reject_share": round(totals["fired_kg"] / totals["kg"], 4) if totals["kg"] else None,
        **{f"{outcome}_lumps": totals[outcome] for outcome in _COUNTED},
        "dropped_pulses": totals["dropped_pulses"],
        "faults": totals["faults"],
        "sorting_minutes": round(totals["sorting"] / 60, 2),
        "downtime_minutes": round(totals["down"] / 60, 2),
    }


@lru_cache(16)
def _shift_of(minute: int, starts: Sequence[str]) -> tuple[float, float]:
    """The Unix times at which the shift that holds this minute begins and ends."""
    day = datetime.fromtimestamp(60 * minute).date()
    times = [time(int(hours), int(minutes)) for hours, minutes in (start.split(":") for start in starts)]
    changes = [datetime.combine(day + timedelta(days), each).timestamp() for days in (-1, 0, 1) for each in times]
    return max(each for each in changes if each <= 60 * minute), min(each for each in changes if each > 60 * minute)


def _spread(begin: float, end: float, starts: Sequence[str]) -> Iterator[tuple[float, float]]:
    """The seconds of that span in each shift. A gap of over a year is a clock that was set, and is left out."""
    while 0 < end - begin < 366 * 86_400:
        shift, change = _shift_of(int(begin // 60), starts)
        yield shift, min(end, change) - begin
        begin = change
