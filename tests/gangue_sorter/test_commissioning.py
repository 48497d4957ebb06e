"""The commands, over a real Modbus connection to a software PLC whose belt and gates the test plays."""

import json
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

import cv2
import numpy as np
import psutil
import pytest
import yaml
from pymodbus.client import ModbusTcpClient
from sensor_msgs.msg import CameraInfo, Image

from fod_ros.calibration.board import Board
from fod_ros.cells.gangue_sorter.plant import Session, host_on
from fod_ros.core.camera import Camera
from fod_ros.core.errors import InputError
from fod_ros.core.transforms import from_rpy, invert
from fod_ros.drivers.plc.bench import BenchPlc
from fod_ros.drivers.plc.host import Pulses
from fod_ros.drivers.plc.modbus import ModbusBus
from fod_ros.drivers.plc.registers import Flag
from fod_ros.nodes.messages import outgoing

pytestmark = pytest.mark.alone
FOD = Path(sys.executable).with_name("fod")
CAMERA, MOUNT = Camera.ideal(640, 416, np.radians(30)), from_rpy((0, 0.03, 1.93), (3.12, 0.015, -1.55))
SCALE, DELAY, SQUARE_PX, SQUARE = 1.27e-4, 0.012, 80, 0.055
# Generous, so that a busy machine is no fault.
PATIENT = ("--set", "plc.watchdog=5", "--set", "plc.max_round_trip_ms=200")


class Line:
    """Gate n moves its probe 7 + n ms after its output comes on, and 11 ms after it goes off."""

    def __init__(self):
        self.travel, self.edges, self.inputs = lambda _: 0.0, [], Flag.STOP_CIRCUIT_CLOSED
        self.bench = BenchPlc(0, self.wiring, lambda at, edge: self.edges.append((at, edge.gate, edge.is_on)))
        self.began = time.time_ns() - round(self.bench.seconds * 1e9)
        self.options = ("--set", f"plc.port={self.bench.port}", *PATIENT)

    def wiring(self, at):
        since, gate, is_on = self.edges[-1] if self.edges else (-1, 0, False)
        probe = gate != 3 and (at - since >= (7 + gate) / 1000 if is_on else at - since < 0.011)
        return 2**32 - 900 + int(self.travel(at) / SCALE), int(self.inputs | Flag.PROBE * probe)


@pytest.fixture
def line():
    with closing((line := Line()).bench):
        yield line


def test_fod_fire_fires_one_gate_once_and_only_when_it_is_told_and_safe(fod, line):
    assert "Enter" in fod("fire", 5, *line.options, status=2, stdin=subprocess.DEVNULL)["error"]
    assert "0 to 135" in fod("fire", 136, "--yes", *line.options, status=2)["error"]
    line.inputs = Flag(0)
    assert "stop circuit" in fod("fire", 5, "--yes", *line.options, status=2)["error"]
    assert line.edges == []
    line.inputs = Flag.STOP_CIRCUIT_CLOSED
    assert fod("fire", 5, "--ms", 40, *line.options, input="\n")["simulated"]
    (on, *first), (off, *second) = line.edges
    assert (first, second, off - on) == ([5, True], [5, False], pytest.approx(0.04, abs=0.0015))
    time.sleep(0.01)
    line.bench.catch_up()
    assert not line.bench.plc.program.is_running


def test_a_command_and_a_running_cell_never_share_the_plc(sorter, line):
    config, running = sorter.configure(None, line.options[1::2]), Event()
    with closing(ModbusBus("127.0.0.1", line.bench.port, 1, 5)) as bus:
        host = host_on(bus, time.time_ns, config)

        def disarmed_cell():
            while running.is_set():
                host.poll()
                host.send(Pulses())
                time.sleep(0.005)

        with Session(config) as session:
            session.start()
            assert host.poll()[0].is_running
            running.set()
            (cell := Thread(target=disarmed_cell)).start()
            try:
                while session.report.is_running:
                    time.sleep(0.01)
                with pytest.raises(InputError, match="Another program"):
                    session.fire(1, 50)
                with Session(config) as later, pytest.raises(InputError, match="Stop the cell first"):
                    later.start()
            finally:
                running.clear()
                cell.join()
    assert line.edges == []


def test_gate_delays_are_measured_by_the_probe(fod, line, tmp_path):
    options = "--gate", 2, "--gate", 3, "--repeats", 2, "--ms", 40, "--yes", "--set", "gates.count=4", *line.options
    assert fod("calibrate", "gate-delay", "--out", "c.yaml", *options, status=1)["failed"] == [3]
    gates = yaml.safe_load((tmp_path / "c.yaml").read_text())["gates"]
    assert gates["open_delay_ms"] == pytest.approx((3, 3, 9, 3), abs=0.8)
    assert gates["close_delay_ms"] == pytest.approx((4, 4, 11, 4), abs=0.8)


def test_fod_plc_serves_the_documented_map_on_loopback_only(fod):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    command = [FOD, "plc", "--set", f"plc.port={port}", "--speed", "1.5", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as plc:
        try:
            assert f"127.0.0.1:{port}" in plc.stderr.readline()
            assert "in use" in fod("plc", "--set", f"plc.port={port}", status=2)["error"]
            listening = [each.laddr for each in psutil.Process(plc.pid).net_connections() if each.status == "LISTEN"]
            assert listening == [("127.0.0.1", port)]
            with ModbusTcpClient("127.0.0.1", port=port) as client:
                # One gate; a watchdog of 60 s. Then a start, and a pulse of 20 counts a second ahead.
                client.write_registers(1000, [1, 60_000, 2000, 3000, 30, 40, 50, 500])
                time.sleep(0.01)
                words = client.read_holding_registers(0, count=20).registers
                assert (words[:2], words[8] & 7) == ([0x464F, 1], 5)
                assert words[13] == (1 + 120_000 + 6000 + 12_000 + 150 + 240 + 350 + 4000) % 65535
                assert words[7] == pytest.approx(15_000, rel=0.01)
                assert client.write_registers(2, [0]).isError()
                client.write_registers(100, [1, 1, words[9]])
                client.write_registers(
                    200, [1, words[9], 1, 1, 0, *divmod(words[2] * 65536 + words[3] + 15_000, 65536), 20]
                )
                time.sleep(1.1)
                words = client.read_holding_registers(0, count=20).registers
                assert (words[8] & 2, words[11], words[12], words[14]) == (2, 1, 1, 0)
        finally:
            plc.terminate()
        assert json.loads(plc.stdout.read())["pulses"] == 1


def picture(travel):
    """The board, a little askew, with its middle on the centre line at x = travel - 0.13."""
    flat, step = Board("7x5", SQUARE, None, "4X4_50", False).picture(SQUARE_PX), SQUARE / SQUARE_PX
    to_board = np.array([[step, 0, step * (0.5 - 4 * SQUARE_PX)], [0, step, step * (0.5 - 3 * SQUARE_PX)], [0, 0, 1]])
    pose = invert(MOUNT) @ from_rpy((travel - 0.13, 0, 0), (np.pi, 0, np.pi / 2 + 0.02))
    finer = np.array([[3, 0, 1], [0, 3, 1], [0, 0, 1]]) @ CAMERA.matrix @ pose[:3, (0, 1, 3)] @ to_board
    grey = cv2.resize(
        cv2.warpPerspective(flat, finer, (1920, 1248), borderValue=50), None, None, 1 / 3, 1 / 3, cv2.INTER_AREA
    )
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)


def test_a_board_on_the_belt_gives_the_mount_the_scale_the_time_offset_and_the_gates(bench, line, tmp_path, sorter):
    images = bench.node.create_publisher(Image, "camera/color/image_raw", 50)
    infos, said = bench.node.create_publisher(CameraInfo, "camera/color/camera_info", 5), SimpleQueue()

    def show(at=None):
        at = line.bench.seconds - DELAY if at is None else at
        stamp = line.began + round((at + DELAY) * 1e9)
        infos.publish(outgoing.camera_info(CAMERA, stamp, "eye"))
        images.publish(outgoing.image(picture(line.travel(at)), stamp, "eye"))

    def start(*words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [FOD, "calibrate", *words, *line.options, "--json"]
        process = subprocess.Popen(command, env=bench.environment, cwd=tmp_path, text=True, **pipes)
        bench.processes[words[0]] = process
        Thread(target=lambda: [said.put(each) for each in process.stderr], daemon=True).start()
        return process

    def until_told(words, each=lambda: None):
        bench.until(lambda: not said.empty() and words in said.get(), each)

    process = start("belt", "--out", "belt.yaml")
    until_told("start the belt", show)
    started = line.bench.seconds + 0.2
    line.travel = lambda at: np.clip(at - started, 0, 1.0) ** 2
    time.sleep(1.3)
    for at in started + np.arange(0, 0.9, 0.04):
        show(at)
    bench.until(lambda: process.poll() is not None, show)
    assert process.returncode == 0, process.stdout.read()
    config = sorter.configure(tmp_path / "belt.yaml")
    assert (config.camera.frame, config.belt.camera_delay_ms) == ("eye", pytest.approx(12, abs=1.5))
    assert config.belt.metres_per_count == pytest.approx(SCALE, rel=0.003)
    assert config.camera.mount.xyz == pytest.approx(MOUNT[:3, 3], abs=0.01)

    line.travel = lambda _: 0.2
    process = start("gate-distance", "--config", "belt.yaml", "--out", "gates.yaml", "--set", "gates.count=3")
    # The pattern's leading corner is this far ahead of the board's middle.
    front = 2.5 * SQUARE * np.cos(0.02) + 3.5 * SQUARE * np.sin(0.02) - 0.13
    for gate, distance in ((0, 1.31), (2, 1.33)):
        until_told(f"level with gate {gate}", show if not gate else lambda: None)
        line.travel = lambda _, distance=distance: distance - front
        time.sleep(1)
        print(file=process.stdin, flush=True)
    assert process.wait(60) == 0, process.stdout.read()
    config = sorter.configure(tmp_path / "gates.yaml")
    # A tilt and a shift of the camera look alike, so what counts is the way from a pixel to the gate.
    ahead = [pose[0, 3] - pose[0, 2] * pose[2, 3] / pose[2, 2] for pose in (config.camera.mount.pose, MOUNT)]
    assert np.array(config.gates.distance) - ahead[0] + ahead[1] == pytest.approx((1.31, 1.32, 1.33), abs=0.003)
    assert line.edges == []
