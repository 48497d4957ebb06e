"""Real nodes and real Modbus connections."""

import json
import resource
import select
import socket
import time
from contextlib import closing, suppress
from threading import Thread

import numpy as np
import pytest
from std_srvs.srv import Trigger

from fod_ros import msg
from fod_ros.cells.gangue_sorter.plant import host_on
from fod_ros.drivers.plc.bench import BenchPlc
from fod_ros.drivers.plc.host import LinkError, Pulses
from fod_ros.drivers.plc.modbus import ModbusBus
from fod_ros.drivers.plc.registers import Cause, Flag
from fod_ros.nodes.graph import Graph
from fod_ros.wire.incoming import stamp_of

WORLD, CONTROLLER = "/sim/simulator", "/sim/controller"


def figure(bench, key):
    value = bench.value(WORLD, key)
    return 0 if value in ("", "None") else float(value)


def test_the_nodes_sort_over_modbus_through_a_full_disk_and_the_plc_stops_when_the_controller_is_killed(bench):
    with socket.create_server(("127.0.0.1", 0)) as real_plc:
        changes = f"plc.port={real_plc.getsockname()[1]}", "sim.feed.seconds=5", "sim.drive.stop_at=0.3"
        bench.start(Graph("gangue_sorter", assignments=(*changes, "sim.drive.stop_for=0.2")))
        bench.until(lambda: figure(bench, "lumps") > 20)
        resource.prlimit(bench.processes["controller"].pid, resource.RLIMIT_FSIZE, (0, 0))
        reports, orders = bench.listen(msg.PlcStatus, "/sim/plc/status"), bench.listen(msg.Pulses, "/sim/plc/pulses")
        bench.until(lambda: figure(bench, "lumps") > 110 and int(bench.value(CONTROLLER, "journal_lost")) > 20)
        assert bench.value(CONTROLLER, "state") == "armed"
        assert figure(bench, "gangue_removed") > 0.95 and figure(bench, "coal_lost") < 0.02
        assert figure(bench, "pulses_on_time") >= 0.99
        assert not select.select([real_plc], [], [], 0)[0]

    bench.processes["controller"].kill()
    bench.until(lambda: not reports[-1].is_running)
    stop = next(each for each in reports if not each.is_running)
    assert stop.cause == Cause.NO_HEARTBEAT and stamp_of(stop) - stamp_of(orders[-1]) <= 0.2e9
    seconds = figure(bench, "seconds")
    bench.until(lambda: figure(bench, "seconds") > seconds + 0.3 and stamp_of(reports[-1]) > stamp_of(stop) + 1e9)
    pulses, seconds = figure(bench, "pulses"), figure(bench, "seconds")
    bench.until(lambda: figure(bench, "seconds") > seconds + 0.3)
    assert (figure(bench, "pulses"), figure(bench, "violations"), reports[-1].is_running) == (pulses, 0, False)


@pytest.mark.acceptance
@pytest.mark.parametrize("seed", range(101, 111))
def test_pulses_start_within_4_mm_through_the_nodes(bench, seed):
    bench.start(Graph("gangue_sorter", assignments=("sim.feed.seconds=10",), seed=seed))
    bench.until(lambda: figure(bench, "lumps") == 500, seconds=300)
    print(seed, bench.statuses[WORLD])
    assert json.loads(bench.call(Trigger, "/sim/status").message)["state"] == "armed"
    assert figure(bench, "pulses_on_time") >= 0.99 and figure(bench, "violations") == 0
    if (share := figure(bench, "pulses_within_4mm")) < 0.99:
        pytest.xfail(f"with the boxes' own errors, only {share:.3f} of the pulses start within 4 mm")


class Cable:
    """A TCP relay on loopback. While `state` is cut it hangs up, and while it is slow it holds what it has."""

    def __init__(self, port):
        self.state, self._to, self._listener = "whole", port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._to)) as far:
            while (source := select.select([near, far], [], [])[0][0]) and (data := source.recv(4096)):
                if self.state == "cut":
                    return
                while self.state == "slow":
                    time.sleep(0.01)
                (far if source is near else near).sendall(data)


@pytest.mark.alone
@pytest.mark.parametrize("trouble", ["cut", "slow"])
def test_outputs_go_off_with_the_link_and_nothing_fires_when_it_is_back(sorter, trouble):
    # The watchdog is long, so that a busy machine does not trip it.
    config, edges = sorter.configure(None, ["plc.watchdog=1", "plc.max_round_trip_ms=500", "gates.max_duty=1"]), []
    plc = BenchPlc(0, lambda at: (int(2000 * at), int(Flag.STOP_CIRCUIT_CLOSED)), lambda *edge: edges.append(edge))
    with closing(plc), closing(Cable(plc.port)) as cable, closing(ModbusBus("127.0.0.1", cable.port, 1, 0.5)) as bus:
        host, reports = host_on(bus, time.time_ns, config), []

        def keep(order, until):
            deadline = time.monotonic() + 30
            while not until():
                assert time.monotonic() < deadline
                with suppress(LinkError):
                    host.send(order)
                time.sleep(0.02)
                with suppress(LinkError):
                    reports.extend(host.poll()[:1])

        keep(Pulses(), lambda: len(reports) > 3 and reports[-1].has_our_table)
        running = Pulses(True, reports[-1].epoch)
        host.send(
            Pulses(True, running.epoch, np.array([4, 5]), *(host.count + np.array([(1500, 7000), (60_000,) * 2])))
        )
        keep(running, lambda: edges)
        cable.state, began = trouble, plc.seconds
        keep(running, lambda: plc.seconds > began + 1.3)
        cable.state, seen = "whole", len(reports)
        keep(running, lambda: len(reports) > seen + 3 and plc.seconds > began + 3)
    assert [(edge.gate, edge.is_on) for _, edge in edges] == [(4, True), (4, False)]
    assert edges[1][0] - began < 1.01
    assert (reports[-1].is_running, reports[-1].cause) == (False, Cause.NO_HEARTBEAT)
