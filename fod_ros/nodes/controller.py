"""The controller node: a cell's controller inside the guard, and the only publisher of commands."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.duration import Duration
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.core.config import CellConfig
from fod_ros.core.events import Effect, Event
from fod_ros.core.guard import State
from fod_ros.core.machine import Joints
from fod_ros.core.trajectory import KNOT, KNOT_SECONDS
from fod_ros.journal.store import Journal
from fod_ros.motion.arm import LEAD
from fod_ros.nodes.base import LATCHED, CellNode
from fod_ros.nodes.inlet import diagnostic
from fod_ros.nodes.messages import message_class, outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.nodes.robot_state import RobotState
from fod_ros.perception.model_file import choose_file
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import EVENTS, STEPS
from fod_ros.wire.channels import Channel
from fod_ros.wire.markers import zone_markers

_TRANSIT = KNOT // 2
_FLUSH_SECONDS = 0.1


class ControllerNode(CellNode):
    def __init__(self, name: str, namespace: str, options: NodeOptions, config: CellConfig) -> None:
        model = choose_file(config.detector.model, "float").info
        cell = find_cell(options.cell)
        self._guard, machine = cell.guarded(config, model, options.simulated)
        super().__init__(name, namespace, options, config)
        self._wiring = cell.wiring(config, machine.joint_names)
        journal_name = "-".join([options.cell, *filter(None, namespace.split("/"))])
        self._journal_path = Path(config.journal.folder).expanduser() / f"{journal_name}.sqlite"
        self._journal = Journal(self._journal_path, options.cell, config.journal.max_mb)
        self._counts: Counter[str] = Counter()
        self._arm_when_ready = options.simulated
        self._simulated_time = self.get_parameter("use_sim_time").value

        # A command that could not be delivered in time must not be delivered later.
        perishable = QoSProfile(depth=1, lifespan=Duration(nanoseconds=LEAD * KNOT))
        self._outlets = {
            channel.topic: self.outlet(
                message_class(channel.kind), self.topics.named(channel.topic), perishable if channel.periodic else 100
            )
            for channel in self._wiring.commands
        }
        self._events = self.outlet(String, EVENTS, 100)
        self._steps = self.outlet(msg.Step, STEPS, 100)
        self.outlet(MarkerArray, "zones", LATCHED).publish(
            zone_markers(outgoing, machine.workspace, machine.keep_out, config.frames.base)
        )
        self._robot_state = RobotState(self, machine.description) if config.frames.publish_robot else None

        for channel in (self._wiring.tracks, *self._wiring.feedback):
            topic, hear = self.topics.named(channel.topic), partial(self._hear, channel)
            inlet = self.inlet(message_class(channel.kind), topic, hear, channel.depth)
            inlet.may_be_silent = not channel.periodic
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

    def _hear(self, channel: Channel, message: Any) -> None:
        if (reading := channel.read(message)) is not None:
            self._guard.receive(reading, self._times()[1])
        if self._robot_state and channel.name == Joints.source:
            self._robot_state.publish(
                dict(zip(message.name, message.position, strict=False)), incoming.stamp_of(message)
            )

    def _tick(self) -> None:
        if self._arm_when_ready and self._arm() is None:
            self._arm_when_ready = False
        self._step()

    def _step(self) -> None:
        commands, events = self._guard.step(*self._times())
        messages = list(self._wiring.messages(outgoing, commands, self.now()))
        if commands.trajectory and self.now() > (commands.trajectory.first + LEAD) * KNOT - _TRANSIT:
            # By now the arm has left the part that both trajectories share, and this one would jerk it.
            commands, more = self._guard.overran(*self._times())
            messages = list(self._wiring.messages(outgoing, replace(commands, trajectory=None), self.now()))
            events += more
        for topic, message in messages:
            self._outlets[topic].publish(message)
        step = self._guard.close_step(commands)
        if self._steps.get_subscription_count():
            self._steps.publish(outgoing.step(step))
        for event in events:
            self._note(event)
        # Only what is safely on disk is announced, so that no one acts on a record that a power cut then loses.
        for event in self._journal.newly_written():
            if event.effect is not Effect.ROUTINE:
                said = {"name": event.name, "stamp": event.stamp, "message": event.words, "data": dict(event.data)}
                self._events.publish(String(data=json.dumps(said)))

    def _note(self, event: Event) -> None:
        self._journal.record(event)
        self._counts[event.name] += 1
        if event.effect is Effect.FAULT:
            self.get_logger().error(f"Stopped: {event.words}")
        elif event.effect is not Effect.ROUTINE:
            self.get_logger().info(event.words)

    def _objection(self) -> str | None:
        if not self.active:
            return "The controller node is not active. Activate it first."
        if all(self.count_publishers(self.topics.named(topic)) > 1 for topic in self._outlets if topic != "velocity"):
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
