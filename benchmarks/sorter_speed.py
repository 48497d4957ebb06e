"""Whether the gangue sorter keeps up: its tracker and scheduler alone, and then all of its nodes in real time.

python benchmarks/sorter_speed.py [KEY=VALUE ...]
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import rclpy
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from fod_ros import msg
from fod_ros.cells import find_cell
from fod_ros.cells.gangue_sorter.controller import Sorter
from fod_ros.cells.gangue_sorter.localiser import BeltLocaliser
from fod_ros.cells.gangue_sorter.simulated.conveyor import Conveyor
from fod_ros.core.types import SECOND
from fod_ros.journal.store import read_journal
from fod_ros.nodes.graph import NODE_ENVIRONMENT, Graph
from fod_ros.nodes.listening import visiting_node
from fod_ros.nodes.messages import outgoing
from fod_ros.sim.lockstep import Lockstep
from fod_ros.sim.world import open_world
from fod_ros.wire.incoming import stamp_of

CELL = find_cell("gangue_sorter")
STEADY = ("sim.drive={stop_at: null, drift: 0}",)
SPEED, RATE, FEED_SECONDS, EMPTY_FRAMES = 2.0, 25, 8, 3


def logic_alone(rate: int) -> dict[str, float]:
    """CPU seconds for each second of full belt."""
    feed = f"sim.feed={{rate: {rate}, seconds: 3.5, length: [0.025, 0.05]}}"
    spent, originals = {"tracker": 0.0, "scheduler": 0.0}, (BeltLocaliser.update, Sorter.step)

    def timed(name, method):
        def run(*arguments):
            began = time.process_time()
            result = method(*arguments)
            spent[name] += (time.process_time() - began) * (2 < simulation.rig.seconds <= 4)
            return result

        return run

    BeltLocaliser.update, Sorter.step = map(timed, spent, originals)
    with closing(Lockstep(CELL, CELL.configure(None, [*STEADY, feed, "sim.perception=truth"]), 101)) as simulation:
        metrics = simulation.run().score.metrics
    BeltLocaliser.update, Sorter.step = originals
    shares = {name: round(seconds / 2, 4) for name, seconds in spent.items()}
    quality = {key: round(metrics[key], 4) for key in ("gangue_removed_by_count", "coal_lost_by_count")}
    return {**shares, "us_a_lump": round(1e6 * sum(spent.values()) / 2 / rate), **quality}


def recorded_frames() -> tuple[Conveyor, list]:
    conveyor, frames = Conveyor(CELL.configure(None, [f"sim.feed.seconds={FEED_SECONDS}"]), 101), []
    with closing(open_world("mujoco", conveyor.scene)) as world:
        for number in range(round((FEED_SECONDS + 1.2) * RATE)):
            conveyor.show(world, number * SPEED / RATE)
            frames.append(conveyor.develop(world.look().colour, SPEED))
    return conveyor, frames


def whole_cell(changes: list[str], folder: str) -> dict[str, object]:
    """The nodes as on a machine, on the wall clock, against fod plc. This process plays the camera."""
    conveyor, frames = recorded_frames()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = f"plc.port={spare.getsockname()[1]}"
    graph = Graph(CELL.name, assignments=(*changes, port, "plc.host=127.0.0.1", f"journal.folder={folder}"), sim=False)
    plc = [str(Path(sys.executable).with_name("fod")), "plc", "--set", port, "--speed", str(SPEED), "--json"]
    processes = {
        name: psutil.Popen(command, env=NODE_ENVIRONMENT | os.environ, stdout=subprocess.PIPE)
        for name, command in {**graph.commands(), "fod plc": plc}.items()
    }
    try:
        with visiting_node(subnet=False) as node:
            images = node.create_publisher(Image, "camera/color/image_raw", 2)
            infos, tracked = node.create_publisher(CameraInfo, "camera/color/camera_info", 2), []
            node.create_subscription(msg.Targets, "targets", lambda m: tracked.append(stamp_of(m)), 500)
            arm, status = (node.create_client(Trigger, name) for name in ("arm", "status"))
            stamp, asked, deadline = time.time_ns(), None, time.monotonic() + 60

            def play(frame):
                nonlocal stamp
                stamp += SECOND // RATE
                rclpy.spin_once(node, timeout_sec=0)
                while (wait := stamp + SECOND // 50 - time.time_ns()) > 0:
                    rclpy.spin_once(node, timeout_sec=wait / SECOND)
                infos.publish(outgoing.camera_info(conveyor.camera, stamp, "camera_color_optical_frame"))
                images.publish(outgoing.image(frame, stamp, "camera_color_optical_frame"))

            while not (asked and asked.done() and asked.result().success):
                assert time.monotonic() < deadline, asked and asked.result()
                if len(tracked) > RATE and (not asked or asked.done()):
                    asked = arm.call_async(Trigger.Request())
                for frame in frames[:EMPTY_FRAMES]:
                    play(frame)
            before, began = {name: sum(each.cpu_times()[:2]) for name, each in processes.items()}, stamp
            for frame in frames:
                play(frame)
            seconds = len(frames) / RATE
            cores = {name: (sum(each.cpu_times()[:2]) - before[name]) / seconds for name, each in processes.items()}
            rclpy.spin_until_future_complete(node, asked := status.call_async(Trigger.Request()), timeout_sec=5)
            for _ in range(20):
                rclpy.spin_once(node, timeout_sec=0.01)
            answer = json.loads(asked.result().message)
    finally:
        for process in processes.values():
            process.terminate()
        said = {name: process.communicate()[0] for name, process in processes.items()}
    outcomes = [entry.data["outcome"] for entry in read_journal(Path(answer["journal"]), ["lump"])]
    return {
        "state": answer["state"],
        "problem": answer["problem"],
        "frames": len(frames),
        "frames_tracked": sum(each > began for each in tracked),
        "lumps": len(conveyor.feed),
        "decided": len(outcomes),
        "late_lumps": outcomes.count("late"),
        "plc": json.loads(said["fod plc"]),
        "cores": {name: round(share, 3) for name, share in cores.items()},
        "cores_in_all": round(sum(cores.values()), 3),
    }


if __name__ == "__main__":
    # A domain of its own keeps it away from any cell that is running on this machine.
    os.environ["ROS_DOMAIN_ID"] = str(40 + os.getpid() % 50)
    for lumps_a_second in (175, 350, 700):
        print(f"{lumps_a_second} lumps a second, in cores:", logic_alone(lumps_a_second), flush=True)
    with TemporaryDirectory() as journals:
        print("The whole cell:", json.dumps(whole_cell(sys.argv[1:], journals), indent=2))
