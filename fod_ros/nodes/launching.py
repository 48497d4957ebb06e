"""A cell's launch description."""

import os
import sys
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from fod_ros.core import resources
from fod_ros.nodes.graph import BAD_INPUT, DETECTOR_ONLY, NODE_ENVIRONMENT, Graph
from launch import LaunchContext, LaunchDescription

_ARGUMENTS = {
    "config": ("", "A YAML file of changes to the shipped configuration."),
    "namespace": ("", "A simulation's goes under /sim."),
    "use_sim_time": ("false", "With a real machine's topics, follow /clock."),
    "record": ("", "Record an MCAP bag into this new folder."),
    "realsense": ("false", "Also start our RealSense driver."),
}
_CELL_ARGUMENTS = {
    "sim": ("true", "Simulate the machine, or drive a real one."),
    "seed": ("0", "The simulated scene."),
    "world": ("mujoco", "The simulator: mujoco or gazebo."),
    "window": ("false", "Show Gazebo's window."),
    "rviz": ("false", "Also start RViz."),
}


def describe(cell: str) -> LaunchDescription:
    arguments = _ARGUMENTS if cell == DETECTOR_ONLY else _ARGUMENTS | _CELL_ARGUMENTS
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_processes, args=[cell])])


def _processes(context: LaunchContext, cell: str) -> list[ExecuteProcess]:
    def flag(name: str) -> bool:
        return bool(IfCondition(LaunchConfiguration(name, default="false")).evaluate(context))

    given = context.launch_configurations
    texts, seed = {name: given[name] for name in ("config", "namespace", "record")}, int(given.get("seed", 0))
    flags = {name: flag(name) for name in ("sim", "use_sim_time", "realsense", "window")}
    graph = Graph(cell, seed=seed, world=given.get("world", "mujoco"), **texts, **flags)  # type: ignore[arg-type]
    environment = os.environ.get("VIRTUAL_ENV")
    commands = graph.commands(str(Path(environment, "bin", "python")) if environment else sys.executable)
    if flag("rviz"):
        commands["rviz"] = graph.rviz_command(resources.share() / "config" / f"{cell}.rviz")
    return [
        ExecuteProcess(cmd=command, name=name, output="screen", additional_env=NODE_ENVIRONMENT, on_exit=_on_exit)
        for name, command in commands.items()
    ]


def _on_exit(event: Any, _: LaunchContext) -> Shutdown | None:
    return Shutdown(reason="a node refused its input") if event.returncode == BAD_INPUT else None
