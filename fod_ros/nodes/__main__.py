"""Runs one node: python -m fod_ros.nodes NAME [--ros-args ...]."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from fod_ros.core.errors import InputError, choices
from fod_ros.nodes.graph import BAD_INPUT, DETECTOR_ONLY, STOP_SIGNALS
from fod_ros.nodes.network import set_discovery
from fod_ros.nodes.options import NodeOptions

_NODES = ("detector", "localiser", "controller", "simulator", "realsense", "recorder")
_OPENED = "_FOD_OPENED_TO_SUBNET"


def _run(name: str) -> None:
    here = Path(__file__).parent
    known = {*_NODES, *(path.stem for path in here.glob("*/[!_]*.py"))}
    if name not in known:
        raise InputError(f"There is no node '{name}'. {choices(name, known)}")
    parent = os.getppid()
    inherited, subnet = dict(os.environ), os.environ.pop(_OPENED, None) is not None
    set_discovery(subnet)
    # rclpy's own handlers would close the connections before the stop could be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    reader = rclpy.create_node(
        name, start_parameter_services=False, enable_rosout=False, automatically_declare_parameters_from_overrides=True
    )
    parameters = {key: parameter.value for key, parameter in reader.get_parameters_by_prefix("").items()}
    namespace = reader.get_namespace()
    reader.destroy_node()
    options = NodeOptions.from_parameters(parameters)
    if options.cell == DETECTOR_ONLY and name not in ("detector", "realsense", "recorder"):
        raise InputError(f"The {name} node needs the parameter 'cell', as in --ros-args -p cell:=cotton_picker.")
    config = options.configuration()
    if config.ros.discovery == "subnet" and not subnet:
        # Only a node can read the parameter that names the configuration, and by then DDS has read its profile.
        rclpy.shutdown()
        os.execve(sys.executable, sys.orig_argv, {**inherited, _OPENED: "1"})

    # A cell's own node may also stand in for a shared one of that name.
    is_own = (here / options.cell / f"{name}.py").is_file()
    if not is_own and name not in _NODES:
        raise InputError(f"The cell {options.cell} has no {name} node. Check the parameter 'cell'.")
    module = import_module(f"fod_ros.nodes.{options.cell}.{name}" if is_own else f"fod_ros.nodes.{name}")
    node = getattr(module, f"{name.title()}Node")(name, namespace, options, config)
    stopping: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: stopping.append(received))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        if options.autostart:
            node.trigger_configure()
            node.trigger_activate()
        while not stopping and not (options.exit_with_parent and os.getppid() != parent):
            executor.spin_once(timeout_sec=0.1)
    finally:
        # Ctrl-C comes twice under the launch tool: from the terminal, and passed on.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        node.close()
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    try:
        _run(sys.argv[1] if len(sys.argv) > 1 else "")
    except InputError as error:
        print(f"fod: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        pass
