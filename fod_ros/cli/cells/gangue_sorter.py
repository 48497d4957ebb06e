"""fod plc, fod fire, and the sorter's calibrations. None needs a model."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fod_ros.cli.calibrating import Dictionary, Legacy, Marker, Square, Squares
from fod_ros.cli.output import AsJson, Assignments, ConfigFile, show, tell
from fod_ros.core.errors import InputError, require_new

if TYPE_CHECKING:
    from fod_ros.cells.gangue_sorter.config import SorterConfig

Out = Annotated[Path, typer.Option(help="A new configuration file: yours, with what was measured.")]
Gates = Annotated[list[int] | None, typer.Option("--gate", help="A gate to measure. Repeatable.")]
Milliseconds = Annotated[int, typer.Option("--ms", min=1, max=5000, help="The pulse's length.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Namespace = Annotated[str, typer.Option(help="The namespace of the camera's topics.")]
Thickness = Annotated[float, typer.Option(min=0, max=0.1, help="The height of the board's face above the belt, m.")]
Patience = Annotated[float, typer.Option("--timeout", min=1, help="Give up on the board after this many seconds.")]


def add_commands(app: typer.Typer, calibrate: typer.Typer) -> None:
    for command in (plc, fire):
        app.command()(command)
    for calibration in (belt, gate_distance, gate_delay):
        calibrate.command()(calibration)


def plc(
    config: ConfigFile = None,
    assignments: Assignments = None,
    speed: Annotated[
        float | None, typer.Option(min=0, max=6, help="The belt's, m/s. Default: sim.drive.speed.")
    ] = None,
    duration: Annotated[float | None, typer.Option(min=0.1, help="Stop after this many seconds.")] = None,
    trace: Annotated[Path | None, typer.Option(help="A new CSV file, for every change of an output.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start a software PLC for the gangue sorter, on loopback at plc.port. Ctrl-C stops it."""
    import signal
    from threading import Event

    from fod_ros.cells.gangue_sorter.plant import serve

    settings, stopping = _settings(config, assignments), Event()
    if trace:
        require_new(trace)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    show(
        serve(settings, settings.sim.drive.speed if speed is None else speed, duration, trace, stopping, tell), as_json
    )


def fire(
    gate: Annotated[int, typer.Argument(min=0, help="From 0, on the right when looking downstream.")],
    config: ConfigFile = None,
    assignments: Assignments = None,
    milliseconds: Milliseconds = 100,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Fire one of the sorter's gates, once. The cell must not be running."""
    from fod_ros.calibration.sorter import fire_once

    settings = _settings(config, assignments)
    show(
        {"gate": gate, "ms": milliseconds, **fire_once(settings, gate, milliseconds, _Terminal(settings, yes))}, as_json
    )


def gate_delay(
    out: Out,
    gates: Gates = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    milliseconds: Milliseconds = 200,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Pulses for each gate.")] = 5,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Time each sorter gate's opening and closing, with a sensor on the PLC's probe input. Default: every gate."""
    from fod_ros.calibration.sorter import time_gates

    require_new(out)
    settings = _settings(config, assignments)
    chosen = sorted(set(gates or range(settings.gates.count)))
    measured, changes = time_gates(settings, chosen, milliseconds, repeats, _Terminal(settings, yes))
    failed = [gate for gate in chosen if gate not in measured]
    written = _write(out, config, assignments, changes) if measured else None
    show({"delays_ms": measured, "failed": failed, "config": written}, as_json)
    raise typer.Exit(int(bool(failed)))


def belt(
    out: Out,
    config: ConfigFile = None,
    assignments: Assignments = None,
    squares: Squares = "7x5",
    square: Square = 0.055,
    marker: Marker = None,
    dictionary: Dictionary = "4X4_50",
    legacy: Legacy = False,
    thickness: Thickness = 0.0,
    namespace: Namespace = "",
    patience: Patience = 300,
    as_json: AsJson = False,
) -> None:
    """Find the sorter camera's pose, its time offset and the encoder's scale, from a ChArUco board on the belt."""
    from fod_ros.calibration.board import Board
    from fod_ros.calibration.sorter import is_tight, survey_belt

    require_new(out)
    settings, board = _settings(config, assignments), Board(squares, square, marker, dictionary, legacy)
    fit, changes = survey_belt(settings, board, thickness, _Terminal(settings, False, namespace, patience))
    if not is_tight(fit):
        tell(
            "fod: The fit is too loose, so nothing is written. With corners over 1 px off, check the intrinsics, and "
            "that the board lies flat and does not slip. Otherwise use a larger board, or start it further upstream."
        )
    written = _write(out, config, assignments, changes) if is_tight(fit) else None
    figures = {key: getattr(fit, key) for key in ("corner_error_px", "scale_sigma", "delay_sigma_ms")}
    show({**changes, **figures, "config": written}, as_json)
    raise typer.Exit(0 if written else 1)


def gate_distance(
    out: Out,
    gates: Gates = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    short_by: Annotated[
        float, typer.Option(min=0, max=5, help="For gates beyond the belt's end: the board stops this far short, m.")
    ] = 0.0,
    squares: Squares = "7x5",
    square: Square = 0.055,
    marker: Marker = None,
    dictionary: Dictionary = "4X4_50",
    legacy: Legacy = False,
    thickness: Thickness = 0.0,
    namespace: Namespace = "",
    patience: Patience = 300,
    as_json: AsJson = False,
) -> None:
    """Measure how far the sorter's gates are from its camera, by the encoder. Default: the first and the last."""
    from fod_ros.calibration.board import Board
    from fod_ros.calibration.sorter import pace_gates

    require_new(out)
    settings, board = _settings(config, assignments), Board(squares, square, marker, dictionary, legacy)
    chosen, operator = (
        sorted(set(gates or (0, settings.gates.count - 1))),
        _Terminal(settings, False, namespace, patience),
    )
    measured, changes = pace_gates(settings, chosen, board, thickness, short_by, operator)
    show({"distances": measured, "config": _write(out, config, assignments, changes)}, as_json)


def _settings(config: str | None, assignments: Sequence[str] | None) -> "SorterConfig":
    from fod_ros.cells import find_cell

    settings: Any = find_cell("gangue_sorter").configure(config, assignments or ())
    return settings  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _Terminal:
    settings: "SorterConfig"
    says_yes: bool
    namespace: str = ""
    patience: float = 0

    def tell(self, words: str) -> None:
        tell(words)

    def ask(self, instruction: str) -> None:
        if not self.says_yes:
            tell(f"{instruction} Then press Enter, or Ctrl-C to give up.")
            if not sys.stdin.readline():
                raise InputError("No one pressed Enter, so nothing more was done. Run this in a terminal.")

    def watch(self, hear: Callable[[str, Any], None], is_done: Callable[[], bool]) -> None:
        from fod_ros.nodes.listening import listen_to

        keys, deadline = ("image", "camera_info"), time.monotonic() + self.patience
        listen_to(keys, self.settings.ros, self.namespace, hear, lambda: is_done() or time.monotonic() > deadline, 50)


def _write(out: Path, config: str | None, assignments: Sequence[str] | None, measured: dict[str, Any]) -> Path:
    import yaml

    from fod_ros.cells import find_cell, own_changes
    from fod_ros.core.files import write_atomically
    from fod_ros.core.settings import merged, validate

    cell, values = find_cell("gangue_sorter"), merged(own_changes(config, assignments or ()), measured)
    validate(cell.config_type, merged(cell.shipped(), values), "What was measured cannot be used")
    write_atomically(out, yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None).encode())
    return out
