"""The gangue sorter's parts, put together."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fod_ros.cells import Cell, Machine
from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.cells.gangue_sorter.events import EVENTS
from fod_ros.core.guard import Guard
from fod_ros.core.types import Array, Detections
from fod_ros.sim.faults import CAMERA, Parts

if TYPE_CHECKING:
    from fod_ros.perception.localiser import Localiser
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.scenario import Scenario
    from fod_ros.wire.channels import Wiring


class GangueSorter(Cell):
    name = "gangue_sorter"
    config_type = SorterConfig
    events = EVENTS
    metrics = (
        "gangue_removed",
        "coal_lost",
        "gangue_removed_by_count",
        "coal_lost_by_count",
        "grey_threshold_accuracy",
        "class_accuracy",
        "lumps",
        "decided_twice",
        "late_lumps",
        "tonnes_per_hour",
        "pulses",
        "pulses_within_4mm",
        "pulses_on_time",
        "pulse_error_p99_m",
        "outputs_off_s",
        "seconds",
    )
    parts = Parts(
        sensors=(CAMERA, "encoder"),
        actuators=("gates",),
        links={CAMERA: (CAMERA,), "plc": ("plc", "odometry", "inputs", "pulses"), "controller": ("pulses", "outputs")},
    )

    def machine(self, config: SorterConfig, classes: Sequence[str], bars: Sequence[str] = ()) -> Machine:
        from fod_ros.cells.gangue_sorter.controller import Sorter
        from fod_ros.cells.gangue_sorter.description import describe
        from fod_ros.cells.gangue_sorter.interlock import SorterInterlock

        needs = config.guard.needs("plc", "odometry", "inputs")
        return Machine(Sorter(config, classes), SorterInterlock(config, bars), needs, describe(config))

    def bars(self, config: Any, model: "ModelInfo") -> list[str]:
        bars = []
        if model.simulated_only:
            bars.append(
                "The model was trained only in simulation, so it arms only against fod plc. "
                "Train it on photos of your belt: see docs/training.md."
            )
        if self.has_example_mount(config):
            bars.append("camera.mount still has the example's xyz or rpy. Measure both with fod calibrate belt.")
        example: Any = self.configure()
        if config.gates.distance == example.gates.distance and not config.sorter.dry_run:
            bars.append("gates.distance is still the example's. Measure it with fod calibrate gate-distance.")
        return bars

    def guarded(self, config: Any, model: "ModelInfo", simulated: bool) -> tuple[Guard, Machine]:
        """The bars are the interlock's, since only the PLC can say whether it is a real one."""
        machine = self.machine(config, model.classes, () if simulated else self.bars(config, model))
        return Guard(machine.needs, machine.controller, machine.interlock), machine

    def localiser(self, config: SorterConfig, classes: Sequence[str]) -> "Localiser":
        from fod_ros.cells.gangue_sorter.localiser import BeltLocaliser

        return BeltLocaliser(config, len(classes))

    def wiring(self, config: SorterConfig, joint_names: Sequence[str]) -> "Wiring":
        from fod_ros.cells.gangue_sorter.wiring import wiring

        return wiring(config)

    def scenario(self, config: SorterConfig, seed: int) -> "Scenario":
        return self.scenario_in("mujoco", config, seed)

    def scenario_in(self, world: str, config: SorterConfig, seed: int) -> "Scenario":
        """With physics every lump is a body from the start, which a long feed could not afford."""
        from fod_ros.cells.gangue_sorter.simulated.scenario import SorterScenario

        return SorterScenario(config, seed, has_physics=world == "gazebo")

    def renders(self, config: SorterConfig, count: int) -> Iterator[tuple[Array, Detections]]:
        from fod_ros.cells.gangue_sorter.simulated.renders import renders

        return renders(config, count)


CELL = GangueSorter()
