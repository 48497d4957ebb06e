"""The page of one simulated run; and a suite's summary, as a page and as JUnit XML."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fod_ros.core.files import write_atomically
from fod_ros.reports.page import write_page
from fod_ros.sim.faults import START
from fod_ros.suite.running import Result
from fod_ros.suite.scenario_file import Case

# XML 1.0 cannot hold these, even escaped.
_UNFIT_FOR_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Row:
    """What is kept of a run once its own page is written. `page` is relative to the summary."""

    case: Case
    misses: list[str]
    metrics: dict[str, float | None] | None = None
    seconds: float = 0.0
    page: Path | None = None
    bag: Path | None = None

    @property
    def status(self) -> str:
        if self.case.is_skipped:
            return "skipped"
        return "error" if self.metrics is None else "failed" if self.misses else "passed"

    @property
    def command(self) -> str:
        return shlex.join(self.case.command)


def write_run_page(path: Path, result: Result) -> None:
    write_page(path, "simulation.html", result=result, command=shlex.join(result.case.command), start=START)


def write_summary(folder: Path, source: str, world: str, rows: Sequence[Row]) -> None:
    write_page(folder / "report.html", "suite.html", source=source, world=world, rows=rows)
    statuses = [row.status for row in rows]
    totals = {
        "tests": str(len(rows)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("error")),
        "skipped": str(statuses.count("skipped")),
        "time": f"{sum(row.seconds for row in rows):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=f"{source} in {world}")
    for row in rows:
        names = {"classname": f"{row.case.scenario.cell}.{world}", "name": f"{row.case.name}[seed {row.case.seed}]"}
        test = SubElement(suite, "testcase", names, time=f"{row.seconds:.3f}", file=row.case.source)
        if row.status == "skipped":
            SubElement(test, "skipped", message=f"Not for {world}.")
        elif row.misses:
            tag, bag = "failure" if row.status == "failed" else "error", [f"Bag: {row.bag}"] * bool(row.bag)
            said = SubElement(test, tag, message=row.misses[0])
            said.text = "\n".join((*row.misses, f"To repeat it: {row.command}", *bag))
        if row.metrics:
            SubElement(test, "system-out").text = "\n".join(f"{key}: {value}" for key, value in row.metrics.items())
    indent(root)
    text = _UNFIT_FOR_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    write_atomically(folder / "junit.xml", f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode())
