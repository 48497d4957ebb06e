"""The cotton picker's parts, put together. Each loads on first use, since a detector node needs none of them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fod_ros.cells import Cell, Machine
from fod_ros.cells.cotton_picker.config import CottonConfig
from fod_ros.core.types import Array, Detections

if TYPE_CHECKING:
    from fod_ros.sim.scenario import Scenario


def _machine(config: CottonConfig, classes: Sequence[str]) -> Machine:
    from fod_ros.cells.cotton_picker.controller import Picker
    from fod_ros.cells.cotton_picker.interlock import PickerInterlock
    from fod_ros.motion.arm import Arm
    from fod_ros.motion.description import robot_description

    description = robot_description(config.arm, config.frames.base, config.camera)
    arm = Arm(config.arm, description)
    logic = Picker(config, arm, classes), PickerInterlock(config, arm)
    return Machine(*logic, description, arm.joint_names, config.picker.workspace, config.arm.keep_out)


def _scenario(config: CottonConfig, seed: int) -> "Scenario":
    from fod_ros.cells.cotton_picker.scenario import CottonScenario

    return CottonScenario(config, seed)


def _renders(config: CottonConfig, count: int) -> Iterator[tuple[Array, Detections]]:
    from fod_ros.cells.cotton_picker.renders import renders

    return renders(config, count)


CELL = Cell("cotton_picker", CottonConfig, _machine, _scenario, _renders)
