"""fod doctor."""

import platform
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from fod_ros.cli.operating import Subnet
from fod_ros.cli.output import AsJson, Assignments, ConfigFile, missing_module_advice, show
from fod_ros.core.errors import InputError
from fod_ros.core.findings import Finding

if TYPE_CHECKING:
    from fod_ros.core.config import DetectorOnlyConfig

# What each optional part must be able to import.
_PARTS = {
    "ROS": ("rclpy", "sensor_msgs.msg", "tf2_msgs.msg", "fod_ros.msg"),
    "simulator": ("fod_ros.sim.mujoco_world",),
    "RealSense": ("fod_ros.drivers.realsense",),
}
_SLOW_MS = 33


def doctor(
    cell: Annotated[str, typer.Argument(help="Whose configuration to check; or detector.")] = "cotton_picker",
    config: ConfigFile = None,
    assignments: Assignments = None,
    namespace: Annotated[str | None, typer.Option(help="Check only the cell here, which must be running.")] = None,
    subnet: Subnet = False,
    seconds: Annotated[float, typer.Option(min=2, help="How long to listen to a running cell.")] = 4,
    as_json: AsJson = False,
) -> None:
    """Check the install, a configuration and any running cell, and say how to fix what is wrong."""
    from fod_ros import __version__
    from fod_ros.cells import configure
    from fod_ros.core.config import GuardConfig

    settings = configure(None if cell == "detector" else cell, config, assignments or ())
    findings = [
        Finding("fod_ros", "ok", f"{__version__}, on Python {platform.python_version()} and {platform.machine()}"),
        _tried("detector", partial(_detector, settings)),
        *(_tried(part, partial(_imports, part, modules)) for part, modules in _PARTS.items()),
        _tried("training", _training),
    ]
    if cell != "detector":
        findings.append(_tried("configuration", partial(_machine, cell, settings)))
    if next(each.status for each in findings if each.name == "ROS") == "ok":
        from fod_ros.nodes.examining import examine

        opened = subnet or settings.ros.discovery == "subnet"
        findings += examine(getattr(settings, "guard", GuardConfig()), namespace, opened, seconds)
    healthy = all(each.status != "error" for each in findings)
    if as_json:
        show({"ok": healthy, "checks": [asdict(each) for each in findings]}, True)
    else:
        for each in findings:
            print(f"{each.status:<8}{each.name}: {each.message}")
    raise typer.Exit(0 if healthy else 1)


def _tried(name: str, check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except ModuleNotFoundError as error:
        return Finding(name, "error" if name in ("detector", "configuration") else "note", missing_module_advice(error))
    except ImportError as error:
        return Finding(name, "error", f"It is installed but cannot be loaded ({error}). See docs/install.md.")
    except InputError as error:
        return Finding(name, "warning" if name in _PARTS else "error", str(error))


def _imports(part: str, modules: tuple[str, ...]) -> Finding:
    for module in modules:
        import_module(module)
    return Finding(part, "ok", "It loads.")


def _training() -> Finding:
    # Looked for and not imported, which would take longer than all the other checks.
    for module in ("torch", "timm", "nncf"):
        if not find_spec(module):
            raise ModuleNotFoundError(name=module)
    return Finding("training", "ok", "It is installed.")


def _detector(settings: "DetectorOnlyConfig") -> Finding:
    import numpy as np

    from fod_ros.perception.detector import Detector

    detector, frame, seconds = Detector(**settings.detector.model_dump()), np.zeros((480, 640, 3), np.uint8), []
    for _ in range(7):
        started = time.perf_counter()
        detector.detect(frame)
        seconds.append(time.perf_counter() - started)
    milliseconds = 1000 * np.median(seconds)
    facts = f"{detector.path.name} on {detector.backend} takes {milliseconds:.1f} ms for a 640x480 frame."
    if milliseconds > _SLOW_MS:
        return Finding(
            "detector", "warning", f"{facts} That skips frames at 30 Hz: raise detector.threads, or use a GPU."
        )
    return Finding("detector", "ok", facts)


def _machine(cell: str, settings: "DetectorOnlyConfig") -> Finding:
    from fod_ros.cells import find_cell
    from fod_ros.core.config import CellConfig
    from fod_ros.perception.model_file import choose_file

    assert isinstance(settings, CellConfig)
    model, chosen = choose_file(settings.detector.model, "float").info, find_cell(cell)
    chosen.machine(settings, model.classes)
    if bars := chosen.bars(settings, model):
        return Finding("configuration", "warning", f"A real machine would not arm. {' '.join(bars)}")
    return Finding("configuration", "ok", "The arm, its limits and the model fit together.")
