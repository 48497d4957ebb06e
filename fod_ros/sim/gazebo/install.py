"""Where Gazebo is, and the environment that keeps it to this machine."""

import os
from pathlib import Path
from uuid import uuid4

from fod_ros.core import resources
from fod_ros.core.errors import InputError

# ROS's own libraries and Gazebo would be mixed into conda-forge's.
_FOREIGN = ("LD_LIBRARY_PATH", "PYTHON", "GZ_", "IGN_", "QT_", "QML")


def find_gazebo() -> Path:
    """The conda environment that holds Gazebo and its Python bindings."""
    named = os.environ.get("FOD_GAZEBO")
    prefix = Path(named).expanduser().absolute() if named else resources.share() / ".gazebo"
    if not all(any(prefix.glob(f"lib/python3*/site-packages/gz/{module}*")) for module in ("sim", "transport", "msgs")):
        raise InputError(
            f"There is no Gazebo with Python bindings in {prefix}{' (FOD_GAZEBO)' * bool(named)}. "
            "In a checkout, make gazebo installs it. Elsewhere, see docs/gazebo.md."
        )
    return prefix


def environment(prefix: Path) -> dict[str, str]:
    """What activating it would set. A partition of its own keeps it from every other Gazebo."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(_FOREIGN)}
    return inherited | {
        "CONDA_PREFIX": str(prefix),
        "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
        # The system's Mesa, which MuJoCo uses, would resize a shared cache's index under this one, and crash it.
        "MESA_SHADER_CACHE_DIR": str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fod_ros"),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"fod-{uuid4().hex}",
    }
