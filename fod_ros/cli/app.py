"""The command's entry point. Each command imports what it needs when it runs, so that --help is quick."""

import json
import sys

import typer

from fod_ros.cli import data, detecting, evaluating, operating, simulating, training
from fod_ros.cli.output import tell
from fod_ros.core.errors import InputError

_EXTRAS = {
    "train": ("torch", "torchvision", "timm", "nncf", "safetensors"),
    "ros": ("rclpy", "sensor_msgs", "std_srvs", "tf2_msgs", "fod_ros.msg"),
}

app = typer.Typer(
    help="From a camera to an actuator. Exit status: 0 done, 1 a threshold or safety rule failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _command in (
    simulating.sim,
    detecting.detect,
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
):
    app.command()(_command)
app.command("eval")(evaluating.evaluate)
_data = typer.Typer(help="Check, convert and make training data.", no_args_is_help=True, rich_markup_mode=None)
for _tool in (data.check, data.convert, data.split, data.anchors, data.synth, simulating.render):
    _data.command()(_tool)
app.add_typer(_data, name="data")


def main() -> None:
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
        extra = next((extra for extra, modules in _EXTRAS.items() if error.name in modules), None)
        remedy = f"pip install '.[{extra}]'" if extra else "pip install -r requirements.txt"
        sourcing = "Source ROS and your workspace or, without ROS, run" if extra == "ros" else "Run"
        _refuse(f"This needs {error.name}, which is not installed. {sourcing} this in the fod_ros checkout: {remedy}")


def _refuse(message: str) -> None:
    tell(f"fod: {message}")
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(2)
