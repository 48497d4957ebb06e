"""What is wrong with the nodes that are running: from their own diagnostics, and from the graph around them."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean, median
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from fod_ros.core.config import GuardConfig
from fod_ros.core.findings import Finding
from fod_ros.nodes.listening import spin_until, visiting_node

_CLOCK_TOLERANCE_MS = 50
_TIMED = {"Image": "image", "CompressedImage": "image", "Targets": "image"} | dict.fromkeys(
    ("JointState", "Odometry", "DigitalIO"), "feedback"
)
_CELL_NODES = ("detector", "localiser", "controller")


def examine(guard: GuardConfig, namespace: str | None, subnet: bool, seconds: float) -> list[Finding]:
    reports: dict[str, list[DiagnosticStatus]] = defaultdict(list)
    watched: set[str] = set()
    prefix = "/" + f"{(namespace or '').strip('/')}/".lstrip("/")

    def hear(message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id == "fod_ros" and status.name.startswith(prefix):
                reports[status.name].append(status)

    with visiting_node(subnet) as node:

        def watch() -> None:
            for topic in {
                name for name, _ in node.get_topic_names_and_types() if name.endswith("/diagnostics")
            } - watched:
                watched.add(topic)
                node.create_subscription(DiagnosticArray, topic, hear, 50)

        node.create_timer(0.1, watch)
        end = time.monotonic() + seconds
        spin_until(node, lambda: time.monotonic() > end)
        if not reports:
            advice = "Start one with fod run to have it checked too; it needs the same ROS_DOMAIN_ID."
            return [Finding("cell", "error" if namespace else "note", f"No cell is running under {prefix}. {advice}")]
        nodes = {name.partition(": ")[0] for name in reports}
        kinds = {name: types[0].rpartition("/")[2] for name, types in node.get_topic_names_and_types()}
        judged = (
            _judge(name, each, kinds.get(name.partition(": ")[2], ""), guard) for name, each in sorted(reports.items())
        )
        return [*judged, *_missing_nodes(nodes), *_qos_clashes(node, nodes)]


def _judge(name: str, statuses: Sequence[DiagnosticStatus], kind: str, guard: GuardConfig) -> Finding:
    worst = max(reversed(statuses), key=lambda status: status.level)
    if worst.level == DiagnosticStatus.ERROR or (worst.level == DiagnosticStatus.WARN and _all_unusable(statuses)):
        return Finding(name, "error", worst.message)
    timing = _timing(name, statuses, kind, guard)
    if worst.level == DiagnosticStatus.WARN and not (timing and timing.status == "error"):
        return Finding(name, "warning", worst.message)
    return timing or Finding(name, "ok", worst.message)


def _timing(name: str, statuses: Sequence[DiagnosticStatus], kind: str, guard: GuardConfig) -> Finding | None:
    rates, latencies = _figures(statuses, "rate_hz"), _figures(statuses, "latency_ms")
    if kind not in _TIMED or not rates:
        return None
    rate, latency, key = mean(rates), median(latencies or [0]), f"{_TIMED[kind]}_timeout"
    limit_ms, figures = 1000 * getattr(guard, key), f"{rate:.1f} Hz, {latency:.0f} ms after its stamp"
    if latency < -_CLOCK_TOLERANCE_MS or latency > 60_000:
        remedy = "Its stamps are zero or from another clock. Stamp at capture, and match use_sim_time or run chrony."
        return Finding(name, "error", f"{figures}. {remedy}")
    # A simulation's clock waits for its nodes, so a rate by the wall's says nothing there.
    gap_ms = 0 if name.startswith("/sim/") else 1000 / max(rate, 0.1)
    if (age := latency + gap_ms) > 0.7 * limit_ms:
        remedy = f"The guard allows an age of {limit_ms:.0f} ms. Raise the rate, cut the delay, or raise guard.{key}."
        return Finding(name, "error" if age > limit_ms else "warning", f"{figures}. {remedy}")
    return Finding(name, "ok", figures)


def _figures(statuses: Sequence[DiagnosticStatus], key: str) -> list[float]:
    return [float(pair.value) for status in statuses for pair in status.values if pair.key == key and pair.value]


def _all_unusable(statuses: Sequence[DiagnosticStatus]) -> bool:
    received, unusable = _figures(statuses, "received"), _figures(statuses, "unusable")
    return bool(received) and unusable[-1] - unusable[0] > (received[-1] - received[0]) / 2


def _missing_nodes(nodes: set[str]) -> Iterator[Finding]:
    for namespace in sorted({name.rpartition("/")[0] for name in nodes if name.endswith(_CELL_NODES[1:])}):
        for name in (f"{namespace}/{each}" for each in _CELL_NODES):
            if name not in nodes:
                yield Finding(name, "error", "This node does not report. Read its log, and start the cell again.")


def _qos_clashes(node: Any, ours: set[str]) -> Iterator[Finding]:
    for topic, _ in node.get_topic_names_and_types():
        for sender in node.get_publishers_info_by_topic(topic):
            for taker in node.get_subscriptions_info_by_topic(topic):
                names = [f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in (sender, taker)]
                if ours & set(names) and (clash := _clash(sender, taker)):
                    yield Finding(topic, "error", f"{names[1]} hears nothing from {names[0]}: {clash}.")


def _clash(sender: Any, taker: Any) -> str:
    offered, wanted = sender.qos_profile, taker.qos_profile
    if sender.topic_type != taker.topic_type:
        is_twist = "Twist" in sender.topic_type
        remedy = "Change ros.stamped_velocity" if is_twist else "Check ros.topics"
        return f"it wants {taker.topic_type}, and is sent {sender.topic_type}. {remedy}"
    if (offered.reliability, wanted.reliability) == (ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE):
        return "its QoS is reliable, and the publisher's best effort. Make the publisher reliable"
    if (offered.durability, wanted.durability) == (DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL):
        return "its QoS is transient local, and the publisher's volatile. Give both the same durability"
    return ""
