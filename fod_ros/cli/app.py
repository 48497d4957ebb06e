"""The command's entry point. Each command imports what it needs when it runs, so that --help is quick."""

import json
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from fod_ros.cli import (
    calibrating,
    cells,
    data,
    detecting,
    doctor,
    evaluating,
    operating,
    replaying,
    simulating,
    training,
)
from fod_ros.cli.output import missing_module_advice, tell
from fod_ros.core.errors import InputError

app = typer.Typer(
    help="From a camera to an actuator. Exit status: 0 done, 1 a threshold or safety rule failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (
    simulating.sim,
    simulating.world,
    detecting.detect,
    replaying.replay,
    detecting.models,
    training.train,
    training.export,
    training.ablate,
    operating.run,
    operating.arm,
    operating.disarm,
    operating.reset,
    operating.status,
    operating.report,
    doctor.doctor,
):
    app.command()(_command)
app.command("eval")(evaluating.evaluate)
_data = typer.Typer(help="Check, convert and make training data.", no_args_is_help=True, rich_markup_mode=None)
for _tool in (data.check, data.convert, data.split, data.anchors, data.synth, simulating.render):
    _data.command()(_tool)
app.add_typer(_data, name="data")
_calibrate = typer.Typer(help="Find where the camera is.", no_args_is_help=True, rich_markup_mode=None)
_calibrate.command()(calibrating.board)
_calibrate.command()(calibrating.hand_eye)
app.add_typer(_calibrate, name="calibrate")
for _cell in iter_modules(cells.__path__):
    import_module(f"{cells.__name__}.{_cell.name}").add_commands(app, _calibrate)


def main() -> None:
    # A class or a path may be in a script that the locale lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="fod")
    except SystemExit as stop:
        # Typer reports a misused option itself, on standard error, while handling its own exception.
        if stop.code == 2 and "--json" in sys.argv and hasattr(stop.__context__, "format_message"):
            print(json.dumps({"error": stop.__context__.format_message()}))  # type: ignore[union-attr]
        raise
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space.")
    except ModuleNotFoundError as error:
        _refuse(missing_module_advice(error))


def _refuse(message: str) -> None:
    tell(f"fod: {message}")
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(2)
