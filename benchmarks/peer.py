"""How to start the Python in which Ultralytics is installed."""

import os
from pathlib import Path

PEER_PYTHON = Path(".venv-peer/bin/python")
_OFFLINE = {
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "0",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def peer_environment() -> dict[str, str]:
    # The ROS wheels point this at our own environment's libraries.
    return {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"} | _OFFLINE
