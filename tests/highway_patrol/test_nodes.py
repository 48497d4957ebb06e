"""The patrol's real nodes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, NavSatFix
from std_msgs.msg import String

from fod_ros import msg
from fod_ros.cells.highway_patrol.archive import Archive
from fod_ros.cells.highway_patrol.survey import Survey
from fod_ros.cells.highway_patrol.wiring import wiring, write_fix
from fod_ros.core import machine
from fod_ros.core.geodesy import Fix, displaced, displacement
from fod_ros.core.transforms import from_rpy
from fod_ros.core.types import SECOND
from fod_ros.journal.store import read_journal
from fod_ros.nodes.graph import Graph
from fod_ros.nodes.messages import outgoing
from fod_ros.wire.cell_messages import CellMessages
from fod_ros.wire.incoming import stamp_of

MEASURED = "camera.mount={xyz: [2, 0, 1.5], rpy: [-1.6, 0, -1.57]}"


def said(messages, name):
    return [each["data"] for each in (json.loads(message.data) for message in messages) if each["name"] == name]


def test_fod_run_announces_finds_that_the_report_then_has(bench, fod, tmp_path):
    road = "sim.road={length: 30, objects_per_km: 100, stop: 0, vehicles: 0}"
    command = [Path(sys.executable).with_name("fod"), "run", "highway_patrol", "--seed", "1", "--set", road]
    events = bench.listen(String, "/sim/events")
    run = bench.processes["run"] = subprocess.Popen(
        [*command, "--set", "sim.navigation.outage=0"], env=bench.environment
    )
    bench.until(lambda: len(said(events, "debris_found")) == 3, seconds=240)
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 0
    assert all(find["placed"] for find in said(events, "debris_found"))
    assert fod("report", next(tmp_path.rglob("*.sqlite")))["finds"] == 3


def test_serial_nmea_becomes_navsatfix_and_only_frames_that_are_due_are_searched(bench, config):
    device, line = os.openpty()
    bench.start(Graph("highway_patrol", assignments=(f"gps.port={os.ttyname(line)}",), sim=False), "gps", "detector")
    fixes, boxes = bench.listen(NavSatFix, "/gps/fix"), bench.listen(msg.Detections, "/detections")
    sentences = (
        b"$GPGGA,,,,,,0,00,99.99,,,,,,*48\r\n",
        b"$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\r\n",
    )
    for status, sentence in enumerate(sentences, start=-1):
        bench.until(lambda: fixes and fixes[-1].status.status == status, lambda: os.write(device, sentence))  # noqa: B023
    assert (fixes[-1].latitude, fixes[-1].longitude) == pytest.approx((48.1173, 11.5166667))

    images, wheels = (
        bench.node.create_publisher(Image, "/camera/left/image_raw", 5),
        bench.node.create_publisher(Odometry, "/odom", 50),
    )
    bench.until(lambda: images.get_subscription_count() and wheels.get_subscription_count())
    frames, start = count(), time.time_ns() + 100 * SECOND

    def drive():
        """At 5 m/s and 20 frames a second, so every eighth is due."""
        stamp = start + (frame := next(frames)) * SECOND // 20
        wheels.publish(
            outgoing.odometry(machine.Odometry(stamp, from_rpy((frame / 4, 0, 0), (0, 0, 0)), 5), config.frames)
        )
        images.publish(outgoing.image(np.zeros((64, 64, 3), np.uint8), stamp, config.camera.frame))

    bench.until(lambda: len(boxes) > 12, drive)
    assert np.median(np.diff([stamp_of(each) for each in boxes])) / SECOND * 5 == pytest.approx(2, abs=0.26)
    os.close(device)
    os.close(line)


@pytest.mark.parametrize("kills", [2, pytest.param(100, marks=pytest.mark.acceptance)])
def test_killed_at_random_the_journal_has_every_record_that_was_announced(bench, config, tmp_path, kills):
    """The node starts recording by itself, and is kept busy with a new object and 100 kB of images in each survey."""
    random, numbers, channel = np.random.default_rng(0), count(), wiring(config).tracks
    events, image, photo = bench.listen(String, "/events", 1000), random.bytes(50_000), random.bytes(5000)
    surveys, fixes = (
        bench.node.create_publisher(msg.Survey, "/survey", 5),
        bench.node.create_publisher(NavSatFix, "/gps/fix", 5),
    )

    def drive():
        now, number, one = time.time_ns(), next(numbers), np.ones(1)
        times = {name: np.array([now]) for name in ("last_seen", "first_seen", "nearest_at")}
        tracks = (now, "odom", np.array([number]), np.zeros(1, int), np.zeros((1, 3)), one / 5, one)
        columns = {"nearest": np.array([[9, 1]]), "heights": one, "scores": one, "views": one, **times}
        capture = {"captured": True, "images": {"left": image, "right": image}, "calibration": "{}"}
        surveys.publish(channel.write(outgoing, Survey(*tracks, **columns, photos=[{"object": photo}], **capture), now))
        fixes.publish(write_fix(outgoing, Fix(now, displaced((48, 11), 30j * number))))

    graph = Graph("highway_patrol", assignments=(MEASURED, "journal.max_mb=30"), sim=False)
    silent = 0
    for attempt in count():
        if attempt - silent == kills:
            break
        known, patience = len(said(events, "debris_found")), time.monotonic() + 25
        bench.start(graph, "controller", stderr=subprocess.DEVNULL)
        bench.until(lambda: len(said(events, "debris_found")) > known or time.monotonic() > patience, drive)  # noqa: B023
        # Fast DDS's shared memory can leave a node deaf. That one is killed and checked too, but does not count.
        silent += len(said(events, "debris_found")) == known
        assert silent <= 5
        end = time.monotonic() + random.uniform(0, 0.3)
        while time.monotonic() < end:
            drive()
            bench.executor.spin_once(timeout_sec=0)
            time.sleep(random.uniform(0, 0.006))
        bench.processes["controller"].kill()
        bench.processes["controller"].wait()
        for _ in range(300):
            bench.executor.spin_once(timeout_sec=0)
        archive, announced = Archive(path := next(tmp_path.rglob("*.sqlite"))), said(events, "debris_found")
        assert len({find["number"] for find in announced}) == len(announced)
        assert all(archive.ledger.finds[find["number"]].first_seen == find["first_seen"] for find in announced)
        assert all(archive.photos(archive.ledger.finds[find["number"]]) == {"object": photo} for find in announced[-3:])
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"{len(announced)} records were announced, and {silent} starts were silent.")


@pytest.mark.acceptance
def test_a_real_patrol_records_from_a_free_running_camera_without_being_armed(bench, patrol, tmp_path):
    settings = (
        "camera.mount={xyz: [2.4, 0.2, 1.8], rpy: [-1.6, 0, -1.57]}",
        "ros.topics={image: camera/color/image_raw, camera_info: camera/color/camera_info}",
        "sim.road={length: 30, objects_per_km: 130, stop: 0, vehicles: 0}",
        "sim.navigation.outage=0",
    )
    config, events = patrol.configure(None, settings), bench.listen(String, "/events")
    bench.start(Graph("highway_patrol", assignments=settings, sim=False, use_sim_time=True))
    messages, outlets = CellMessages(outgoing, config, wiring(config)), {}
    clock = bench.node.create_publisher(Clock, "/clock", 1)
    bench.until(lambda: {"/detector", "/localiser", "/controller"} <= {name.split(":")[0] for name in bench.statuses})
    with closing(patrol.rig(config, 1, "mujoco")) as rig:
        rig.scenario.exposes = lambda now, is_due: is_due

        def advance():
            for reading in (reading for _ in range(4) for reading in rig.advance()):
                for topic, message in messages.of_reading(reading, rig.scenario.scene.cameras):
                    outlets[topic] = outlets.get(topic) or bench.node.create_publisher(type(message), topic, 20)
                    outlets[topic].publish(message)
            clock.publish(Clock(clock=outgoing.time(rig.now)))
            time.sleep(0.1)

        bench.until(lambda: rig.seconds > rig.scenario.time_limit, advance, seconds=600)
    finds = sorted(said(events, "debris_found"), key=lambda find: find["along_m"])
    assert (len(finds), len(said(events, "simulated_model"))) == (4, 1)
    for find, thing in zip(finds, rig.scenario.highway.objects, strict=True):
        truth = rig.scenario.instruments.position(thing.centre)
        assert abs(displacement(truth, (find["latitude"], find["longitude"]))) < find["radius_m"]
    distances = [each.data["distance_m"] for each in read_journal(next(tmp_path.rglob("*.sqlite")), ["captured"])]
    assert np.mean(np.diff(distances)) == pytest.approx(2, abs=0.1)
