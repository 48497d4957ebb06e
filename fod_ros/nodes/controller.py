"""The controller node: a cell's controller inside the guard, and the only publisher of commands."""

import json
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig
from fod_ros.core.events import Effect, Event
from fod_ros.core.guard import State
from fod_ros.core.trajectory import KNOT, KNOT_SECONDS
from fod_ros.journal.store import Journal
from fod_ros.motion.arm import LEAD
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.nodes.robot_state import RobotState
from fod_ros.perception.model_file import choose_file
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import STEPS, TARGETS
from fod_ros.wire.markers import zone_markers

_TRANSIT = KNOT // 2
_FLUSH_SECONDS = 0.1


class ControllerNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        model = choose_file(config.detector.model, "float").info
        self._guard, machine = find_cell(options.cell).guarded(config, model, options.simulated)
        super().__init__(name, namespace, options, config)
        self._config, self._joint_names = config, machine.joint_names
        journal_name = "-".join([options.cell, *filter(None, namespace.split("/"))])
        self._journal_path = Path(config.journal.folder).expanduser() / f"{journal_name}.sqlite"
        self._journal = Journal(self._journal_path)
        self._counts: Counter[str] = Counter()
        self._arm_when_ready = options.simulated
        self._simulated_time = self.get_parameter("use_sim_time").value

        # A command that could not be delivered in time must not be delivered later.
        perishable = QoSProfile(depth=1, lifespan=Duration(nanoseconds=LEAD * KNOT))
        self._trajectory = self.outlet(JointTrajectory, self.topics.joint_trajectory, perishable)
        self._velocity = self.outlet(
            TwistStamped if config.ros.stamped_velocity else Twist, self.topics.velocity, perishable
        )
        self._outputs = self.outlet(msg.DigitalIO, self.topics.outputs, perishable)
        self._steps = self.outlet(msg.Step, STEPS, 100)
        self.outlet(MarkerArray, "zones", LATCHED).publish(
            zone_markers(outgoing, machine.workspace, machine.keep_out, config.frames.base)
        )
        self._robot_state = RobotState(self, machine.description) if config.frames.publish_robot else None

        self.inlet(msg.Targets, TARGETS, lambda message: self._receive(incoming.tracks(message, config.frames)))
        self.inlet(
            Odometry, self.topics.odometry, lambda message: self._receive(incoming.odometry(message, config.frames))
        )
        self.inlet(
            msg.DigitalIO, self.topics.inputs, lambda message: self._receive(incoming.digital(message)), depth=10
        )
        self.inlet(JointState, self.topics.joint_states, self._on_joints, depth=5)
        for service, act in (
            ("arm", self._arm),
            ("disarm", self.halt),
            ("reset", self._reset),
            ("status", self._health),
        ):
            self.create_service(Trigger, service, partial(self._serve, act))
        self.create_timer(KNOT_SECONDS, self._tick, clock=None if self._simulated_time else self.steady_clock)
        self.get_logger().info(f"Disarmed. The journal is {self._journal_path}.")

    def halt(self) -> None:
        self._arm_when_ready = False
        self._guard.disarm(self.now())
        self._step()

    def close(self) -> None:
        self.halt()
        self._journal.close()
        time.sleep(_FLUSH_SECONDS)

    def statuses(self) -> list[DiagnosticStatus]:
        fault, lost = self._guard.fault, self._journal.lost
        level = DiagnosticStatus.ERROR if fault else DiagnosticStatus.WARN if lost else DiagnosticStatus.OK
        values = {"state": self._guard.state.value, "journal_lost": lost, **self._counts}
        return [
            diagnostic(
                self.get_fully_qualified_name(), level, fault.words if fault else self._guard.state.value, values
            )
        ]

    def _times(self) -> tuple[int, int]:
        now = self.now()
        return now, now if self._simulated_time else time.monotonic_ns()

    def _receive(self, reading: Any) -> None:
        self._guard.receive(reading, self._times()[1])

    def _on_joints(self, message: JointState) -> None:
        if joints := incoming.joints(message, self._joint_names):
            self._receive(joints)
        if self._robot_state:
            self._robot_state.publish(
                dict(zip(message.name, message.position, strict=False)), incoming.stamp_of(message)
            )

    def _tick(self) -> None:
        if self._arm_when_ready and self._arm() is None:
            self._arm_when_ready = False
        self._step()

    def _step(self) -> None:
        commands, events = self._guard.step(*self._times())
        trajectory = commands.trajectory and outgoing.trajectory(commands.trajectory, self._joint_names)
        if commands.trajectory and self.now() > (commands.trajectory.first + LEAD) * KNOT - _TRANSIT:
            # By now the arm has left the part that both trajectories share, and this one would jerk it.
            commands, more = self._guard.overran(*self._times())
            trajectory, events = None, events + more
        if trajectory:
            self._trajectory.publish(trajectory)
        if commands.speed is not None:
            config = self._config
            self._velocity.publish(
                outgoing.velocity(commands.speed, self.now(), config.frames.base, config.ros.stamped_velocity)
            )
        self._outputs.publish(outgoing.digital(commands.outputs, self.now()))
        step = self._guard.close_step(commands)
        if self._steps.get_subscription_count():
            self._steps.publish(outgoing.step(step))
        for event in events:
            self._announce(event)

    def _announce(self, event: Event) -> None:
        self._journal.record(event)
        self._counts[event.name] += 1
        if event.effect is Effect.FAULT:
            self.get_logger().error(f"Stopped: {event.words}")
        else:
            self.get_logger().info(event.words)

    def _objection(self) -> str | None:
        if not self.active:
            return "The controller node is not active. Activate it first."
        if self.count_publishers(self.topics.joint_trajectory) > 1 and self.count_publishers(self.topics.outputs) > 1:
            return "Another controller is connected to this machine. Stop one of them, or give each a namespace."
        return self._guard.objection(*self._times())

    def _arm(self) -> str | None:
        return None if self._guard.state is State.ARMED else self._objection() or self._guard.arm(*self._times())

    def _reset(self) -> None:
        self._guard.reset(self.now())

    def _health(self) -> str | None:
        return self._guard.fault.words if self._guard.fault else None

    def _serve(self, act: Callable[[], str | None], _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = act()
        state = self._guard.state
        problem = refusal or (None if state is State.ARMED else self._objection())
        answer = {"state": state.value, "problem": problem, "events": self._counts, "journal": str(self._journal_path)}
        response.success, response.message = refusal is None, json.dumps(answer)
        return response
