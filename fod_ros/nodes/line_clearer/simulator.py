"""The line clearer's simulator node. Its scorer must also hear a person's answers, or it would count their cuts."""

from fod_ros import msg
from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.simulated.scenario import LineScenario
from fod_ros.cells.line_clearer.wiring import APPROVALS
from fod_ros.nodes import simulator
from fod_ros.nodes.options import NodeOptions


class SimulatorNode(simulator.SimulatorNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: LineConfig) -> None:
        super().__init__(name, namespace, options, config)
        scenario = self._rig.scenario
        assert isinstance(scenario, LineScenario)
        self.create_subscription(
            msg.Approval, APPROVALS.topic, lambda each: scenario.answered(APPROVALS.read(each)), 10
        )
