"""The span report: for each patrol in a journal, what was found, who approved what, and what became of it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer.events import EVENTS
from fod_ros.core.events import SHARED_EVENTS, Effect
from fod_ros.core.plot import Plot
from fod_ros.journal.store import Entry, read_journal, read_photos
from fod_ros.reports.page import jpeg_uri, local_time, write_page

_FAULTS = {name for name, (effect, _) in {**SHARED_EVENTS, **EVENTS}.items() if effect is Effect.FAULT}
_LISTED = ("finding", "class", "place_m", "doubt_m", "left_m", "above_m", "width_m", "on_line")


@dataclass
class Story:
    """One finding's entries, in order."""

    entries: list[Entry] = field(default_factory=list)

    @property
    def summary(self) -> dict[str, Any]:
        last, names = self.entries[-1], [each.name for each in self.entries]
        outcome = {"object_removed": "removed", "object_left": "left"}.get(last.name, "open")
        approvers = [each.data["operator"] for each in self.entries if each.name == "approval_given"]
        told = {"outcome": outcome, "reason": last.data.get("reason") if outcome == "left" else None}
        return {
            **{key: last.data[key] for key in _LISTED},
            **told,
            "cuts": names.count("cut_started"),
            "approved_by": approvers,
        }

    def photos(self, journal: Path) -> dict[str, str]:
        """From before and after the last cut, if there was one; else the latest."""
        checked = [each for each in self.entries if each.name in ("object_removed", "cut_failed")]
        stored = (read_photos(journal, each.number) for each in reversed(checked or self.entries))
        photos = sorted(next(filter(None, stored), {}).items(), key=lambda pair: pair[0] == "after")
        return {name: jpeg_uri(jpeg) for name, jpeg in photos}


@dataclass
class Patrol:
    start: Entry
    stories: dict[int, Story] = field(default_factory=dict)
    notes: list[Entry] = field(default_factory=list)

    @property
    def summary(self) -> dict[str, Any]:
        findings = [each.summary for each in self.stories.values()]
        outcomes, turn = Counter(each["outcome"] for each in findings), self._note("turned_back")
        return {
            "span": self.start.data["name"],
            "began": _time(self.start),
            "length_m": self.start.data["length"],
            "turned_at_m": turn and turn.data["place_m"],
            "turned_because": turn and turn.data["reason"],
            "came_home": self._note("patrol_finished") is not None,
            "found": len(findings),
            **{outcome: outcomes[outcome] for outcome in ("removed", "left", "open")},
            "findings": findings,
        }

    @property
    def plot(self) -> Plot:
        series = {"fitting": [(each["at"], 0.0) for each in self.start.data["fittings"]]}
        for each in (story.summary for story in self.stories.values()):
            series.setdefault(each["outcome"], []).append((each["place_m"], each["left_m"]))
        points = {name: np.array(each) for name, each in series.items() if each}
        return Plot("The span from above", "along the span, m", "to the left, m", points)

    def _note(self, name: str) -> Entry | None:
        return next((each for each in self.notes if each.name == name), None)


def write_report(journal: Path, folder: Path) -> dict[str, Any]:
    patrols: list[Patrol] = []
    for entry in read_journal(journal, {*EVENTS, *_FAULTS}):
        if entry.name == "patrol_started":
            patrols.append(Patrol(entry))
        elif patrols and "finding" in entry.data:
            patrols[-1].stories.setdefault(entry.data["finding"], Story()).entries.append(entry)
        elif patrols:
            patrols[-1].notes.append(entry)
    write_page(folder / "report.html", "line_clearer.html", patrols=patrols, journal=journal, time=_time)
    return {"patrols": [each.summary for each in patrols], "report": folder / "report.html"}


def _time(entry: Entry) -> str:
    return local_time(entry.written / 1e9)
