"""What every node of a cell shares: lifecycle, parameters, diagnostics, and a simulation's confinement."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import DurabilityPolicy, QoSProfile

from fod_ros.core.config import DetectorOnlyConfig, TopicsConfig
from fod_ros.core.errors import InputError
from fod_ros.core.settings import scalars
from fod_ros.nodes.graph import simulated_remappings
from fod_ros.nodes.inlet import Inlet
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class CellNode(LifecycleNode):
    """Everything is loaded and checked at start. Only an active node handles messages."""

    def __init__(self, name: str, namespace: str, options: NodeOptions, config: DetectorOnlyConfig) -> None:
        if options.simulated and not _is_simulated(namespace):
            raise InputError(f"A simulation runs under /sim, not {namespace}, so that it cannot reach a real machine.")
        rules = simulated_remappings(namespace) if options.simulated else []
        super().__init__(name, cli_args=["--ros-args", *(word for rule in rules for word in ("-r", rule))])
        self.options = options
        self.topics = TopicsConfig() if options.simulated else config.ros.topics
        self.active = False
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        for key, value in scalars({**options.model_dump(), **config.model_dump()}):
            self.declare_parameter(key, value, ParameterDescriptor(read_only=True), ignore_override=True)
        self._inlets: list[Inlet] = []
        self._diagnostics = self.outlet(DiagnosticArray, "/diagnostics")
        self.create_timer(1.0, self._report, clock=self.steady_clock)
        self.create_timer(0.25, self._match_publishers, clock=self.steady_clock)

    def now(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def inlet(
        self, kind: Any, topic: str, handle: Callable[[Any], None], depth: int = 1, periodic: bool = True
    ) -> Inlet:
        # What is said only once must not be missed while inactive.
        self._inlets.append(
            Inlet(self, kind, topic, lambda m: handle(m) if self.active or not periodic else None, depth, periodic)
        )
        return self._inlets[-1]

    def outlet(self, kind: Any, topic: str, quality: QoSProfile | int = 5) -> Any:
        if self.options.simulated and not _is_simulated(resolved := self.resolve_topic_name(topic)):
            raise InputError(f"'{topic}' is remapped to {resolved}, but a simulation may publish only under /sim.")
        return self.create_publisher(kind, topic, quality)

    def statuses(self) -> list[DiagnosticStatus]:
        """The node's own diagnostics, beside those of its inlets."""
        return []

    def halt(self) -> None:
        """Leaves whatever the node drives in its safe state."""

    def close(self) -> None:
        self.halt()

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.halt()
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def _match_publishers(self) -> None:
        for inlet in self._inlets:
            inlet.match_publishers()

    def _report(self) -> None:
        statuses = [*self.statuses(), *(inlet.status() for inlet in self._inlets)]
        self._diagnostics.publish(DiagnosticArray(header=outgoing.header(self.now()), status=statuses))


def _is_simulated(name: str) -> bool:
    return f"{name}/".startswith("/sim/")
