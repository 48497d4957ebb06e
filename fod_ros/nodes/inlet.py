"""A subscription that keeps count: its rate, its latency, what it dropped and why, and whether it is silent."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from statistics import median
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fod_ros.core.errors import InputError
from fod_ros.core.types import SECOND
from fod_ros.wire.incoming import time_of

_SILENCE_SECONDS = 3.0
_REPEAT_WARNING_SECONDS = 10.0


class Inlet:
    """`handle` raises InputError to drop a message. An inlet that is not `periodic` may speak only once."""

    def __init__(
        self, node: Node, kind: Any, topic: str, handle: Callable[[Any], None], depth: int, periodic: bool = True
    ) -> None:
        self._node, self._kind, self._handle, self._periodic = node, kind, handle, periodic
        self._topic, self.topic = topic, node.resolve_topic_name(topic)
        self._quality = QoSProfile(depth=depth)
        self._subscription = self._subscribe()
        self._received = self._dropped = self._skipped = self._stamp = 0
        self._gaps: deque[int] = deque(maxlen=15)
        self._latencies: deque[int] = deque(maxlen=1000)
        self._heard_at = self._reported_at = time.monotonic()
        self._warned_at = -_REPEAT_WARNING_SECONDS
        self._reported_count = self._reported_skipped = 0
        self._problem = ""
        self.may_be_silent = False

    @property
    def _period(self) -> int | None:
        """The usual time between stamps."""
        return int(median(self._gaps)) if self._gaps else None

    def drop(self, problem: str) -> None:
        self._dropped += 1
        self._problem = problem

    def match_publishers(self) -> None:
        """What is said only once may be latched. Anything periodic is wanted only fresh."""
        offered = self._node.get_publishers_info_by_topic(self.topic)
        wanted = suited_quality(offered, self._quality.depth, may_be_latched=not self._periodic)
        if offered and wanted != self._quality:
            self._node.destroy_subscription(self._subscription)
            self._quality, self._heard_at = wanted, time.monotonic()
            self._subscription = self._subscribe()

    def status(self) -> DiagnosticStatus:
        """Figures since the last call, with totals of what was lost."""
        now = time.monotonic()
        expected = (self._periodic or not self._received) and not self.may_be_silent
        silent = expected and now - self._heard_at > _SILENCE_SECONDS
        problem, self._problem = self._silence() if silent else self._problem, ""
        arrived, skipped = self._received - self._reported_count, self._skipped - self._reported_skipped
        if not problem and skipped > max(5, arrived / 4) and self._kind.__name__ == "Image":
            problem = (
                f"{skipped} of {arrived + skipped} frames were lost. If the CPU is not full, the driver's transport is "
                "too small for them: see 'Camera transport' in docs/ros.md."
            )
        if problem and now - self._warned_at > _REPEAT_WARNING_SECONDS:
            self._node.get_logger().warning(f"{self.topic}: {problem}")
            self._warned_at = now
        values = {
            "rate_hz": round(arrived / (now - self._reported_at), 1),
            "latency_ms": round(median(self._latencies) / 1e6, 1) if self._latencies else "",
            "received": self._received,
            "dropped": self._dropped + self._skipped,
            "unusable": self._dropped,
        }
        self._reported_at, self._reported_count, self._reported_skipped = now, self._received, self._skipped
        self._latencies.clear()
        level = DiagnosticStatus.ERROR if silent else DiagnosticStatus.WARN if problem else DiagnosticStatus.OK
        return diagnostic(f"{self._node.get_fully_qualified_name()}: {self.topic}", level, problem or "OK", values)

    def _subscribe(self) -> Any:
        return self._node.create_subscription(self._kind, self._topic, self._receive, self._quality)

    def _receive(self, message: Any) -> None:
        self._received, self._heard_at = self._received + 1, time.monotonic()
        stamp = (
            time_of(message.header.stamp) if hasattr(message, "header") else self._node.get_clock().now().nanoseconds
        )
        if self._stamp and 0 < (gap := stamp - self._stamp) < 60 * SECOND:
            self._skipped += max(0, round(gap / (self._period or gap)) - 1)
            self._gaps.append(gap)
        self._stamp = stamp
        try:
            self._handle(message)
        except InputError as problem:
            self.drop(str(problem))
        self._latencies.append(self._node.get_clock().now().nanoseconds - stamp)

    def _silence(self) -> str:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        types = {each.topic_type for each in publishers}
        wanted = f"{self._kind.__module__.split('.')[0]}/msg/{self._kind.__name__}"
        if types and wanted not in types:
            return f"It carries {', '.join(sorted(types))}, but {wanted} is needed. Check ros.topics."
        if publishers:
            return "It is silent, though it has a publisher. Check that node, and its device."
        likely = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if wanted in kinds
            and any(each.node_name != self._node.get_name() for each in self._node.get_publishers_info_by_topic(name))
        ]
        likely.sort(key=lambda name: -SequenceMatcher(None, name, self.topic).ratio())
        if likely:
            return f"Nothing publishes it. Set ros.topics to the right one; likely: {', '.join(likely[:5])}."
        return (
            f"Nothing publishes it, or any {wanted}. Start its node; if that is on another machine, see ros.discovery."
        )


def suited_quality(publishers: Sequence[Any], depth: int, may_be_latched: bool) -> QoSProfile:
    """Reliable delivery saves large images, but hears nothing from a best-effort publisher."""
    offered, wanted = [each.qos_profile for each in publishers], QoSProfile(depth=depth)
    if any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in offered):
        wanted.reliability = ReliabilityPolicy.BEST_EFFORT
    if may_be_latched and all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offered):
        wanted.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return wanted


def diagnostic(name: str, level: bytes, message: str, values: dict[str, Any]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(level=level, name=name, message=message, hardware_id="fod_ros", values=pairs)
