"""How commands speak: results on standard output, and progress on standard error."""

import json
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from fod_ros.core.errors import InputError, choices

_EXTRAS = {
    "train": ("torch", "torchvision", "timm", "nncf", "safetensors"),
    "realsense": ("pyrealsense2",),
    "ros": ("rclpy", "sensor_msgs", "std_srvs", "tf2_msgs", "fod_ros.msg"),
}

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
]
ConfigFile = Annotated[str | None, typer.Option("--config", help="A YAML file of changes, or a shipped one's name.")]
RecordFolder = Annotated[Path | None, typer.Option(help="Record an MCAP bag into this new folder.")]
ReportFolder = Annotated[Path | None, typer.Option(help="Folder for report.html. Default: a new one in runs/.")]


def one_of(given: str, valid: Collection[str], kind: str) -> None:
    if given not in valid:
        raise InputError(f"There is no {kind} '{given}'. {choices(given, valid)}")


def show(result: Mapping[str, Any], as_json: bool) -> None:
    print(json.dumps(result, default=str) if as_json else "\n".join(_lines(result, "")))


def _lines(values: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield f"{indent}{key}:"
            for item in value:
                yield f"{indent}  - " + "\n".join(_lines(item, indent + "    ")).lstrip()
        elif isinstance(value, list | tuple | Mapping):
            yield f"{indent}{key}: {', '.join(map(str, value)) or 'none'}"
        else:
            yield f"{indent}{key}: {_text(value)}"


def _text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else "none" if value is None else str(value)


def show_side_by_side(columns: Mapping[str, Mapping[str, Any]]) -> None:
    """A row for each number in the results."""
    from fod_ros.core.settings import scalars

    flat = [dict(scalars(column)) for column in columns.values()]
    keys = dict.fromkeys(key for column in flat for key in column)
    rows = [["", *columns], *([key, *(_text(column.get(key)) for column in flat)] for key in keys)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def tell(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yields a function that takes the share done and, if wanted, a note. A log file gets a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console, tenths = Console(stderr=True), 0
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1, note="")

        def report(share: float, note: str = "") -> None:
            nonlocal tenths
            bar.update(task, completed=share, note=note)
            if not console.is_terminal and int(share * 10) > tenths:
                tenths = int(share * 10)
                tell(f"{title}: {share:.0%} {note}".rstrip())

        yield report


def missing_module_advice(error: ModuleNotFoundError) -> str:
    extra = next((extra for extra, modules in _EXTRAS.items() if error.name in modules), None)
    remedy = f"pip install '.[{extra}]'" if extra else "pip install -r requirements.txt"
    sourcing = "Source ROS and your workspace or, without ROS, run" if extra == "ros" else "Run"
    return f"This needs {error.name}, which is not installed. {sourcing} this in the fod_ros checkout: {remedy}"


def require_empty(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")


def run_folder(kind: str) -> Path:
    """A new place under runs/, so that no earlier result is overwritten."""
    folder = stem = Path("runs", f"{kind}-{datetime.now():%Y%m%d-%H%M%S}")
    number = 1
    while folder.exists():
        number += 1
        folder = stem.with_name(f"{stem.name}-{number}")
    return folder
