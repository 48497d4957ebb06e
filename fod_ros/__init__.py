"""From a camera to an actuator: detect objects, place them in 3D, act."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# These libraries report usage to their makers unless told not to before they are imported.
for _switch in ("OPENVINO_TELEMETRY_OPTOUT", "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ.setdefault(_switch, "1")

if TYPE_CHECKING:
    from fod_ros.core.camera import Camera
    from fod_ros.core.errors import InputError
    from fod_ros.core.types import Detections, Points
    from fod_ros.perception.depth import locate_by_depth
    from fod_ros.perception.detector import Detector
    from fod_ros.perception.stereo import locate_by_stereo

__version__ = "0.1.0"
__all__ = ["Camera", "Detections", "Detector", "InputError", "Points", "locate_by_depth", "locate_by_stereo"]

# Loaded on first use, so that importing a message type or asking for --help stays quick.
_HOMES = {
    "Camera": "core.camera",
    "Detections": "core.types",
    "Detector": "perception.detector",
    "InputError": "core.errors",
    "Points": "core.types",
    "locate_by_depth": "perception.depth",
    "locate_by_stereo": "perception.stereo",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fod_ros' has no attribute {name!r}")
    return getattr(import_module(f"fod_ros.{_HOMES[name]}"), name)
