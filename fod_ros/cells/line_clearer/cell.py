"""The line clearer's parts, put together."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fod_ros.cells import Cell, Machine
from fod_ros.cells.line_clearer.config import ACTUATORS, NEST, LineConfig
from fod_ros.cells.line_clearer.events import EVENTS
from fod_ros.core import resources
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Detections
from fod_ros.sim.faults import CAMERA, Parts

if TYPE_CHECKING:
    from fod_ros.perception.localiser import Localiser
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.scenario import Scenario
    from fod_ros.wire.channels import Wiring


class LineClearer(Cell):
    name = "line_clearer"
    config_type = LineConfig
    events = EVENTS
    metrics = (
        "found_share",
        "cleared_share",
        "objects_on_line",
        "found_objects",
        "eligible_objects",
        "cleared_objects",
        "objects_beside",
        "found_beside",
        "false_findings",
        "cuts",
        "position_rmse_m",
        "farthest_m",
        "from_home_m",
        "charge_left",
        "seconds",
    )
    parts = Parts(
        sensors=(CAMERA, "joints", "odometry", "inputs", "battery"),
        actuators=ACTUATORS,
        links={
            CAMERA: (CAMERA,),
            "tool": ("joints", "trajectory"),
            "drive": ("odometry", "speed"),
            "io": ("inputs", "outputs"),
            "battery": ("battery",),
            "operator": ("approval",),
        },
    )

    def machine(self, config: LineConfig, classes: Sequence[str]) -> Machine:
        from fod_ros.cells.line_clearer.controller import Clearer
        from fod_ros.cells.line_clearer.interlock import LineInterlock
        from fod_ros.cells.line_clearer.situation import Situation

        if NEST not in classes:
            raise InputError(f"The model has no class '{NEST}', so nests would be cut. Its classes: {list(classes)}.")
        situation = Situation(config, classes.index(NEST))
        needs = {**config.guard.needs("inputs", "odometry", "joints"), "battery": config.battery.timeout}
        logic = Clearer(config, situation, classes), LineInterlock(config, situation)
        return Machine(*logic, needs, situation.tool.description, situation.tool.arm.joint_names)

    def localiser(self, config: LineConfig, classes: Sequence[str]) -> "Localiser":
        from fod_ros.cells.line_clearer.localiser import LineLocaliser

        return LineLocaliser(config, classes)

    def wiring(self, config: LineConfig, joint_names: Sequence[str]) -> "Wiring":
        from fod_ros.cells.line_clearer.wiring import wiring

        return wiring(config, joint_names)

    def scenario(self, config: LineConfig, seed: int) -> "Scenario":
        from fod_ros.cells.line_clearer.simulated.scenario import LineScenario

        return LineScenario(config, seed)

    def renders(self, config: LineConfig, count: int) -> Iterator[tuple[Array, Detections]]:
        from fod_ros.cells.line_clearer.simulated.renders import renders

        return renders(config, count)

    def bars(self, config: Any, model: "ModelInfo") -> list[str]:
        examples = resources.shipped("config/spans", ".yaml").values()
        spans = [self.configure(None, [f"span_file={json.dumps(str(path))}"]) for path in examples]
        is_example = any(config.span.fittings == each.span.fittings for each in spans if isinstance(each, LineConfig))
        example = "The span has an example's fittings. Set span_file to a survey of your own span."
        return super().bars(config, model) + [example] * is_example


CELL = LineClearer()
