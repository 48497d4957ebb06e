"""The processes that make up a cell, for `ros2 launch` and `fod run` alike.

The launch tool runs under the system's Python, so importing this must need only the standard library.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from fod_ros.core.errors import InputError, require_new
from fod_ros.core.resources import is_name

DETECTOR_ONLY = "detector"
BAD_INPUT = 2
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 1.8
NODE_ENVIRONMENT = {
    # A checkout in the working folder must not hide the installed package and its generated messages.
    "PYTHONSAFEPATH": "1",
    # Idle BLAS threads spin on cores that other nodes need.
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc returns each frame's buffers to the kernel, and faults them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}


@dataclass(frozen=True)
class Graph:
    cell: str
    config: str = ""
    assignments: tuple[str, ...] = ()
    sim: bool = True
    namespace: str = ""
    use_sim_time: bool = False
    seed: int = 0
    record: str = ""
    realsense: bool = False
    world: str = "mujoco"
    window: bool = False

    def commands(self, python: str = sys.executable) -> dict[str, list[str]]:
        """The command line of each node, by its name."""
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", self.namespace, re.ASCII):
            raise InputError(f"'{self.namespace}' is not a ROS namespace. Use letters, digits, _ and /.")
        simulated, bag = self._simulated, Path(self.record).expanduser().absolute()
        if simulated and self.realsense:
            raise InputError("A simulation opens no camera. To use the RealSense, give sim:=false or --no-sim.")
        if self.record:
            require_new(bag)
        parameters = {
            "cell": self.cell,
            "config": self.config if is_name(self.config) else str(Path(self.config).expanduser().absolute()),
            "simulated": simulated,
            "use_sim_time": simulated or self.use_sim_time,
            "seed": self.seed,
            "exit_with_parent": True,
            **({"world": self.world, "window": self.window} if simulated else {}),
            **({"set": list(self.assignments)} if self.assignments else {}),
            **({"record": str(bag)} if self.record else {}),
        }
        arguments = ["--ros-args", "-r", f"__ns:={self._full_namespace}"]
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        nodes = ["detector"] if self.cell == DETECTOR_ONLY else ["detector", "localiser", "controller"]
        nodes += own_nodes(self.cell, simulated)
        nodes += ["simulator"] * simulated + ["realsense"] * self.realsense + ["recorder"] * bool(self.record)
        return {node: [python, "-m", "fod_ros.nodes", node, *arguments] for node in nodes}

    def rviz_command(self, layout: Path) -> list[str]:
        rules = [
            f"__ns:={self._full_namespace}",
            *(simulated_remappings(self._full_namespace) if self._simulated else ()),
        ]
        clock = f"use_sim_time:={json.dumps(self._simulated or self.use_sim_time)}"
        return [
            "rviz2",
            "-d",
            str(layout),
            "--ros-args",
            "-p",
            clock,
            *(word for rule in rules for word in ("-r", rule)),
        ]

    @property
    def _simulated(self) -> bool:
        return self.sim and self.cell != DETECTOR_ONLY

    @property
    def _full_namespace(self) -> str:
        return "/" + "/".join(filter(None, ("sim" if self._simulated else "", self.namespace.strip("/"))))


def own_nodes(cell: str, simulated: bool) -> tuple[str, ...]:
    """The nodes that a cell adds to the shared ones. They are modules in a package named after it, beside this file."""
    if cell == DETECTOR_ONLY or not cell.isidentifier() or not find_spec(f"fod_ros.nodes.{cell}"):
        return ()
    package = import_module(f"fod_ros.nodes.{cell}")
    return tuple(package.IN_SIMULATION if simulated else package.ON_A_MACHINE)


def simulated_remappings(namespace: str) -> list[str]:
    """A simulation keeps even the global topics to itself."""
    return [f"/{topic}:={namespace}/{topic}" for topic in ("clock", "tf", "tf_static", "diagnostics")]


def supervise(commands: dict[str, list[str]]) -> dict[str, int]:
    """Runs the nodes until interrupted, or until one refuses its input. Gives their exit codes.

    A node that dies later leaves the rest running: the guard has stopped the machine, and can say why.
    """
    stopping: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: stopping.append(received))
    processes = {
        name: subprocess.Popen(command, stdout=sys.stderr, start_new_session=True, env=NODE_ENVIRONMENT | os.environ)
        for name, command in commands.items()
    }
    running = dict(processes)
    while running and not stopping:
        time.sleep(0.05)
        for name in [name for name, process in running.items() if process.poll() is not None]:
            if (code := running.pop(name).returncode) == BAD_INPUT:
                stopping.append(code)
            else:
                print(f"fod: the {name} node ended with status {code}.", file=sys.stderr)
    for process in running.values():
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in running.values():
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
    # A node that was still starting has no handler yet, and is simply ended.
    return {
        name: 0 if name in running and each.wait() == -signal.SIGTERM else each.wait()
        for name, each in processes.items()
    }
