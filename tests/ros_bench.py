"""Fixtures for tests with real ROS nodes."""

import os
import subprocess
import time
from collections import defaultdict

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from fod_ros.nodes.graph import NODE_ENVIRONMENT
from fod_ros.nodes.network import set_discovery


@pytest.fixture(scope="session")
def ros():
    # A domain of its own keeps the tests away from any cell that is running on this machine, and from each other.
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    os.environ["ROS_DOMAIN_ID"] = str(40 + (os.getppid() + int(worker[2:]) if worker else os.getpid()) % 50)
    inherited = dict(os.environ)
    set_discovery(subnet=False)
    rclpy.init()
    # DDS reads its profile when the first node is made. The nodes under test must find their own.
    first = rclpy.create_node("first")
    os.environ.clear()
    os.environ.update(inherited)
    yield
    first.destroy_node()
    rclpy.shutdown()


class Bench:
    """Starts real nodes as processes, and talks to them from a node of its own."""

    def __init__(self, home):
        self.node, self.executor = rclpy.create_node("bench"), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.environment = NODE_ENVIRONMENT | os.environ | {"HOME": str(home)}
        self.processes = {}
        self.statuses = {}
        self.messages = defaultdict(str)
        for topic in ("/diagnostics", "/sim/diagnostics"):
            self.node.create_subscription(DiagnosticArray, topic, self._on_diagnostics, 20)

    def _on_diagnostics(self, message):
        for status in message.status:
            self.statuses[status.name] = {"message": status.message, **{pair.key: pair.value for pair in status.values}}
            self.messages[status.name] += status.message

    def start(self, graph, *names, extra=(), **options):
        for name, command in graph.commands().items():
            if name in names or not names:
                self.processes[name] = subprocess.Popen([*command, *extra], env=self.environment, **options)

    def listen(self, kind, topic, quality=100):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, quality)
        return heard

    def until(self, condition, each=lambda: None, seconds=90):
        """Calls `each` about thirty times a second until the condition holds."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"gave up waiting; the nodes last said {self.statuses}"
            each()
            pause = time.monotonic() + 1 / 30
            while (left := pause - time.monotonic()) > 0:
                self.executor.spin_once(timeout_sec=left)
        return result

    def call(self, kind, service, each=lambda: None, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready, each)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, each)
        return future.result()

    def value(self, status, key):
        return self.statuses.get(status, {}).get(key, "")

    def close(self):
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            process.wait(30)
        self.node.destroy_node()


@pytest.fixture
def bench(ros, tmp_path):
    bench = Bench(tmp_path)
    yield bench
    bench.close()
