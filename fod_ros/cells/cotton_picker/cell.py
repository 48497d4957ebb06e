"""The cotton picker's parts, put together."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fod_ros.cells import Cell, Machine
from fod_ros.cells.cotton_picker.config import CottonConfig
from fod_ros.cells.cotton_picker.events import EVENTS
from fod_ros.core.types import Array, Detections
from fod_ros.sim.faults import CAMERA, Parts
from fod_ros.wire import channels

if TYPE_CHECKING:
    from fod_ros.perception.localiser import Localiser
    from fod_ros.sim.scenario import Scenario


class CottonPicker(Cell):
    name = "cotton_picker"
    config_type = CottonConfig
    events = EVENTS
    metrics = (
        "picked_share",
        "seconds_per_boll",
        "position_rmse_m",
        "open_bolls",
        "eligible_bolls",
        "picked_bolls",
        "tracks",
        "seconds",
        "distance_m",
    )
    parts = Parts(
        sensors=(CAMERA, "joints", "odometry", "inputs"),
        actuators=("arm", "platform", "suction"),
        links={
            CAMERA: (CAMERA,),
            "arm": ("joints", "trajectory"),
            "platform": ("odometry", "speed"),
            "io": ("inputs", "outputs"),
        },
    )

    def machine(self, config: CottonConfig, classes: Sequence[str]) -> Machine:
        from fod_ros.cells.cotton_picker.controller import Picker
        from fod_ros.cells.cotton_picker.interlock import PickerInterlock
        from fod_ros.motion.arm import Arm
        from fod_ros.motion.description import robot_description

        description = robot_description(config.arm, config.frames.base, config.camera)
        arm, needs = Arm(config.arm, description), config.guard.needs("inputs", "odometry", "joints")
        logic = Picker(config, arm, classes), PickerInterlock(config, arm)
        return Machine(*logic, needs, description, arm.joint_names, config.picker.workspace, config.arm.keep_out)

    def localiser(self, config: CottonConfig, classes: Sequence[str]) -> "Localiser":
        from fod_ros.perception.localiser import PointLocaliser

        return PointLocaliser(config)

    def wiring(self, config: CottonConfig, joint_names: Sequence[str]) -> channels.Wiring:
        return channels.Wiring(
            channels.targets(config),
            feedback=(channels.odometry(config), channels.joints(joint_names), channels.INPUTS),
            commands=(channels.trajectory(joint_names), channels.speed(config), channels.OUTPUTS),
        )

    def scenario(self, config: CottonConfig, seed: int) -> "Scenario":
        from fod_ros.cells.cotton_picker.scenario import CottonScenario

        return CottonScenario(config, seed)

    def renders(self, config: CottonConfig, count: int) -> Iterator[tuple[Array, Detections]]:
        from fod_ros.cells.cotton_picker.renders import renders

        return renders(config, count)


CELL = CottonPicker()
