"""The highway patrol's parts, put together."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fod_ros.cells import Cell, Machine
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.events import EVENTS
from fod_ros.core.config import CellConfig
from fod_ros.core.types import Array, Detections
from fod_ros.sim.faults import CAMERA, Parts
from fod_ros.wire import channels

if TYPE_CHECKING:
    from fod_ros.cells.highway_patrol.duty import PatrolGuard
    from fod_ros.perception.localiser import Localiser
    from fod_ros.perception.model_file import ModelInfo
    from fod_ros.sim.scenario import Scenario


class HighwayPatrol(Cell):
    name = "highway_patrol"
    config_type = HighwayConfig
    events = EVENTS
    metrics = (
        "found_share",
        "false_per_km",
        "duplicate_share",
        "within_radius_share",
        "median_radius_m",
        "median_error_m",
        "offset_rmse_m",
        "milepost_share",
        "objects",
        "found",
        "records",
        "false_records",
        "duplicates",
        "unplaced",
        "captures",
        "capture_spacing_m",
        "distance_m",
        "seconds",
    )
    parts = Parts(
        sensors=(CAMERA, "odometry", "fix"), links={CAMERA: (CAMERA,), "odometry": ("odometry",), "gps": ("fix",)}
    )

    def machine(self, config: HighwayConfig, classes: Sequence[str]) -> Machine:
        from fod_ros.cells.highway_patrol.controller import Patrol
        from fod_ros.cells.highway_patrol.description import vehicle_description
        from fod_ros.cells.highway_patrol.duty import Lookout

        patrol = Patrol(config, classes)
        # No source is needed at all times: a patrol carries on without GPS or odometry, and may stand unwatched.
        return Machine(patrol, Lookout(config, patrol), {}, vehicle_description(config))

    def localiser(self, config: HighwayConfig, classes: Sequence[str]) -> "Localiser":
        from fod_ros.cells.highway_patrol.localiser import RoadLocaliser

        return RoadLocaliser(config, classes)

    def wiring(self, config: HighwayConfig, joint_names: Sequence[str]) -> channels.Wiring:
        from fod_ros.cells.highway_patrol.wiring import wiring

        return wiring(config)

    def scenario(self, config: HighwayConfig, seed: int) -> "Scenario":
        from fod_ros.cells.highway_patrol.scenario import HighwayScenario

        return HighwayScenario(config, seed)

    def renders(self, config: HighwayConfig, count: int) -> Iterator[tuple[Array, Detections]]:
        from fod_ros.cells.highway_patrol.renders import renders

        return renders(config, count)

    def bars(self, config: CellConfig, model: "ModelInfo") -> list[str]:
        """A model from simulation moves nothing here, and the captures are how a real one gets trained."""
        advice = "camera.mount still has the example's xyz or rpy, so finds would be misplaced. Measure both."
        return [advice] * self.has_example_mount(config)

    def guarded(self, config: CellConfig, model: "ModelInfo", simulated: bool) -> tuple["PatrolGuard", Machine]:
        from fod_ros.cells.highway_patrol.duty import PatrolGuard

        assert isinstance(config, HighwayConfig)
        machine, bars = self.machine(config, model.classes), [] if simulated else self.bars(config, model)
        guard = PatrolGuard(machine, bars, warns_of_model=model.simulated_only and not simulated)
        guard.patrol.model_simulated_only = model.simulated_only
        return guard, machine


CELL = HighwayPatrol()
