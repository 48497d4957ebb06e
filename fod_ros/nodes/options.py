"""The ROS parameters that say what a node is part of, and the configuration they lead to."""

import json
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import Field

from fod_ros.cells import configure, find_cell
from fod_ros.core.config import CellConfig, DetectorOnlyConfig
from fod_ros.core.settings import Settings, validate
from fod_ros.nodes.graph import DETECTOR_ONLY

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class NodeOptions(Settings):
    cell: str = Field(DETECTOR_ONLY, description="The cell's name; or detector, for boxes alone.")
    config: str = Field("", description="The configuration file.")
    set: tuple[str, ...] = Field((), description="key=value changes to it.")
    simulated: bool = Field(False, description="Part of a simulation: confined to /sim, and armed at start.")
    seed: int = Field(0, ge=0, description="The simulated scene.")
    world: str = Field("mujoco", pattern="^(mujoco|gazebo)$", description="The simulator: mujoco or gazebo.")
    window: bool = Field(False, description="Show Gazebo's window.")
    record: str = Field("", description="The new folder into which the recorder node writes a bag.")
    autostart: bool = Field(True, description="Configure and activate without a lifecycle manager.")
    exit_with_parent: bool = Field(False, description="Stop if the process that started the node dies.")

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> "NodeOptions":
        """A parameter with a dotted name, such as detector.confidence, changes that key of the configuration."""
        ours = {name: value for name, value in parameters.items() if not name.startswith(_ROS_OWN)}
        plain = {name: value for name, value in ours.items() if "." not in name}
        changes = [f"{name}={json.dumps(value, default=list)}" for name, value in ours.items() if "." in name]
        options = validate(cls, plain, "ROS parameters")
        return options.model_copy(update={"set": (*options.set, *changes)})

    def check(self, realsense: bool = False) -> None:
        """Finds what would stop the nodes before any is started, so that it is said once."""
        config = self.configuration()
        model = import_module("fod_ros.perception.model_file").choose_file(config.detector.model, "float").info
        if isinstance(config, CellConfig):
            find_cell(self.cell).machine(config, model.classes)
        for module in ("rclpy", "fod_ros.msg", *["fod_ros.drivers.realsense"] * realsense):
            import_module(module)

    def configuration(self) -> DetectorOnlyConfig | CellConfig:
        if self.cell == DETECTOR_ONLY:
            return configure(None, self.config, self.set)
        return find_cell(self.cell).configure(self.config, self.set, self.world if self.simulated else "mujoco")
