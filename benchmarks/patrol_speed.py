"""Whether the highway patrol keeps up with a capture every 2 m at 80 km/h, which is 11.1 a second.

python benchmarks/patrol_speed.py [MODEL]

A busy stretch is recorded first, as JPEG stereo pairs. Timed is all that follows: decoding, detection, stereo,
tracking, placing, encoding each pair again, and the journal's writes.
"""

import json
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from fod_ros import Detector
from fod_ros.cells import find_cell
from fod_ros.core.types import Frame
from fod_ros.journal.store import Journal, read_journal
from fod_ros.perception.views import StereoView

ROAD = "sim.road={length: 250, objects_per_km: 100, decoys_per_km: 200, stop: 0}"


def record(cell, config):
    readings = []
    with closing(cell.rig(config, 0, "mujoco")) as rig:
        while rig.seconds < rig.scenario.time_limit:
            for each in rig.advance():
                pair = isinstance(each, Frame) and [cv2.imencode(".jpg", eye)[1] for eye in (each.colour, each.right)]
                readings.append((rig.now, Frame(each.stamp, pair[0], right=pair[1]) if pair else each))
        return readings, rig.scenario.scene.cameras


def main():
    cell = find_cell("highway_patrol")
    config = cell.configure(None, [ROAD, *(f"detector.model={model}" for model in sys.argv[1:2])])
    (readings, cameras), detector = record(cell, config), Detector(**config.detector.model_dump())
    detector.prepare(cameras[0].width, cameras[0].height)
    guard, localiser = cell.guarded(config, detector.info, simulated=True)[0], cell.localiser(config, detector.classes)
    guard.patrol.on_duty = True
    with TemporaryDirectory(dir=".") as folder:
        wall, cpu = time.perf_counter(), time.process_time()
        with closing(Journal(path := Path(folder, "journal"), cell.name)) as journal:
            for now, reading in readings:
                if isinstance(reading, Frame):
                    left, right = (cv2.imdecode(eye, cv2.IMREAD_COLOR) for eye in (reading.colour, reading.right))
                    found = detector.detect(left, reading.stamp, config.camera.frame)
                    reading = localiser.update(found, StereoView(left, right, *cameras))
                else:
                    localiser.hear(reading)
                guard.receive(reading, now)
                for event in guard.step(now, now)[1]:
                    journal.record(event)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        captures, finds = (len(list(read_journal(path, [name]))) for name in ("captured", "debris_found"))
        rates = {
            "captures_per_second": captures / wall,
            "captures_per_cpu_second": captures / cpu,
            "needed": 80 / 3.6 / 2,
        }
        size = {"kb_per_capture": path.stat().st_size / captures / 1000}
        print(
            json.dumps({"captures": captures, "finds": finds, **rates, **size, "backend": detector.backend}, indent=2)
        )


if __name__ == "__main__":
    main()
