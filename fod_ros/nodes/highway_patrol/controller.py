"""The patrol's controller node: it knows the journal's earlier finds, and starts recording by itself."""

from contextlib import ExitStack
from typing import Any

from rclpy.lifecycle import TransitionCallbackReturn

from fod_ros.cells.highway_patrol.archive import Archive, sole_patrol
from fod_ros.cells.highway_patrol.config import HighwayConfig
from fod_ros.cells.highway_patrol.duty import PatrolGuard
from fod_ros.core.errors import InputError
from fod_ros.nodes import controller
from fod_ros.nodes.options import NodeOptions

_MARKS_READ_EVERY = 5.0


class ControllerNode(controller.ControllerNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: HighwayConfig) -> None:
        super().__init__(name, namespace, options, config)
        assert isinstance(self._guard, PatrolGuard)
        self._starts_itself, self._held = config.patrol.arm_at_start, ExitStack()
        self._held.enter_context(sole_patrol(self._journal_path))
        # Each simulation is another road in the same place, so only a real patrol's finds are objects seen before.
        self._archive = Archive(self._journal_path, self._guard.patrol.ledger)
        if options.simulated:
            self._guard.patrol.ledger.forget()
        self.create_timer(_MARKS_READ_EVERY, self._read_marks, clock=self.steady_clock)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self._arm_when_ready = self._starts_itself
        return super().on_activate(state)

    def close(self) -> None:
        with self._held:
            super().close()

    def _read_marks(self) -> None:
        try:
            self._archive.catch_up()
        except InputError as problem:
            self.get_logger().warning(str(problem), throttle_duration_sec=60)
