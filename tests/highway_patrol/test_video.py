"""A dashcam's video with a GPX file beside it."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta

import cv2
import pytest

from fod_ros.cells.highway_patrol.archive import Archive
from fod_ros.cells.highway_patrol.optics import through_a_lens
from fod_ros.cells.highway_patrol.scenario import HighwayScenario
from fod_ros.core.geodesy import displacement
from fod_ros.sim.mujoco_world import MujocoWorld

MOUNT = "camera.mount={xyz: [2.35, 0, 1.7], rpy: [-1.6, 0, -1.5708]}"
SPEED, RATE, LATE = 20, 10, 3


def test_a_video_gives_one_record_an_object_however_often_it_is_run(patrol, fod, tmp_path):
    road = "sim.road={length: 50, objects_per_km: 80, object_size: [0.3, 0.8], milepost_spacing: null}"
    scenario = HighwayScenario(patrol.configure(None, [MOUNT, road, "camera.ranging=plane"]), 6)
    highway, film = (
        scenario.highway,
        cv2.VideoWriter(str(tmp_path / "drive.avi"), cv2.VideoWriter.fourcc(*"MJPG"), RATE, (1280, 720)),
    )
    with closing(MujocoWorld(highway.scene)) as world:
        for frame in range(42):
            world.place_robot(highway.road.pose(frame * SPEED / RATE), {})
            film.write(through_a_lens(replace(world.look(), depth=None)).colour)
    film.release()
    points = ""
    for second in range(-LATE, 7):
        latitude, longitude = scenario.instruments.position(highway.road.points(max(second * SPEED, -20) + 1.0, 0))
        time = datetime(2026, 5, 4, 9, 30) + timedelta(seconds=second)
        points += f'<trkpt lat="{latitude}" lon="{longitude}"><time>{time.isoformat()}Z</time></trkpt>'
    (tmp_path / "drive.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")

    command = ("patrol", "video", "drive.avi", "--fov", 70, "--journal", "j")
    assert "camera.mount" in fod(*command, status=2)["error"]
    assert "after the track's end" in fod(*command, "--set", MOUNT, "--start", "2026-05-04T11:30:00", status=2)["error"]
    first = fod(*command, "--set", MOUNT, "--start", LATE)
    # The video is older than this, so it is no sign that the object has come back.
    fod("patrol", "mark", "j", 1, "cleared")
    again = fod(*command, "--set", MOUNT, "--start", "2026-05-04T11:30:00+02:00")
    assert (first["finds"], again["finds"], first["problems"]) == (4, 0, [])
    assert first["captures"] == pytest.approx(41, abs=1)
    for find, thing in zip(Archive(tmp_path / "j").ledger.finds.values(), highway.objects, strict=True):
        assert abs(displacement(find.position, scenario.instruments.position(thing.centre))) < 1
        assert find.size_m == pytest.approx(thing.size, rel=0.5)
