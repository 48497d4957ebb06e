"""The line clearer's controller node. It also shows the open request to the operator, and passes answers on."""

import json
from array import array
from base64 import b64encode
from collections import deque
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger

from fod_ros import msg
from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.readings import Approval
from fod_ros.cells.line_clearer.wiring import APPROVALS
from fod_ros.core.events import Effect, Event
from fod_ros.core.types import SECOND
from fod_ros.journal.store import read_journal
from fod_ros.nodes import controller
from fod_ros.nodes.messages import outgoing
from fod_ros.nodes.options import NodeOptions
from fod_ros.srv import Approve

_ENDS_A_REQUEST = ("approval_given", "approval_refused", "approval_void")
_MAY_BE_OUT = (
    "The last patrol did not end at its start, so the robot may be out on the span. "
    "Check that span.start is where the odometer read zero; then confirm that with fod reset."
)
_LONGEST_NAME = 100
_SHOWN = ("code", "finding", "class", "place_m", "doubt_m", "left_m", "above_m", "width_m")


class ControllerNode(controller.ControllerNode):
    """An answer goes out on a topic and comes back as a reading, like any other, so that a bag holds it."""

    def __init__(self, name: str, namespace: str, options: NodeOptions, config: LineConfig) -> None:
        super().__init__(name, namespace, options, config)
        self._request: Event | None = None
        self._patience = config.approval.patience
        self._answers = self.outlet(msg.Approval, APPROVALS.topic, 10)
        latest = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._photos = self.outlet(CompressedImage, "request/compressed", latest)
        self.create_service(Trigger, "pending", self._show)
        self.create_service(Approve, "approve", self._answer)
        # A restart may have zeroed the odometer too, and then only the journal knows that the robot never came home.
        last = deque(read_journal(self._journal_path, ("patrol_started", "patrol_finished")), maxlen=1)
        self._may_be_out = not options.simulated and any(each.name == "patrol_started" for each in last)

    def _objection(self) -> str | None:
        return _MAY_BE_OUT if self._may_be_out else super()._objection()

    def _reset(self) -> None:
        self._may_be_out = False
        super()._reset()

    def _note(self, event: Event) -> None:
        super()._note(event)
        if event.name == "approval_requested":
            self._request, jpeg = event, array("B", event.photos.get("before", b""))
            self._photos.publish(CompressedImage(header=outgoing.header(event.stamp), format="jpeg", data=jpeg))
        elif event.name in _ENDS_A_REQUEST or event.effect in (Effect.FAULT, Effect.DISARM):
            self._request = None

    def _show(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        shown = None
        if request := self._request:
            left = round(self._patience - (self.now() - request.stamp) / SECOND, 1)
            photo = b64encode(request.photos.get("before", b"")).decode()
            shown = {**{key: request.data[key] for key in _SHOWN}, "seconds_left": left, "photo": photo}
        response.success, response.message = True, json.dumps({"request": shown})
        return response

    def _answer(self, asked: Any, response: Any) -> Any:
        request, name, now = self._request, asked.operator_name.strip(), self.now()
        if request is None:
            response.message = "No request is open. It may have lapsed, or been answered."
        elif asked.code != request.data["code"]:
            response.message = f"{asked.code} is not the open request's code. Look at that request before you answer."
        elif not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
            response.message = f"The journal needs the operator's name, in up to {_LONGEST_NAME} printable characters."
        else:
            answer = Approval.answering(request.data, now, asked.approved, name)
            self._answers.publish(APPROVALS.write(outgoing, answer, now))
            self._request, response.success = None, True
            response.message = f"{'Approved' if asked.approved else 'Refused'}. {request.detail}"
        return response
