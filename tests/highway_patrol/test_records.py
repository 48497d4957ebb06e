"""One record for each object across passes, restarts and faults; and what the road office gets."""

import csv
import json
import re
import shutil
from contextlib import closing

import cv2
import numpy as np
import pytest
from pyproj import Geod

from fod_ros import Camera, Detector, InputError, locate_by_stereo
from fod_ros.cells.highway_patrol.archive import Archive, sole_patrol
from fod_ros.cells.highway_patrol.truth_file import read_truth
from fod_ros.core.guard import State
from fod_ros.datasets.reading import open_dataset
from fod_ros.journal.store import Journal
from fod_ros.reports.highway_patrol import write_report
from fod_ros.sim.faults import Fault

BY_TRUTH = ("sim.perception=truth", "sim.road={length: 300, objects_per_km: 60, stop: 0}", "sim.navigation.outage=0")
SEEN = (
    "sim.road={length: 60, objects_per_km: 100, milepost_spacing: 40, stop: 0, vehicles: 0}",
    "sim.navigation.outage=0",
)


def keep(path, events):
    with closing(Journal(path, "highway_patrol")) as journal:
        for event in events:
            journal.record(event)
    return path


def debris(path):
    return [find for find in Archive(path).ledger.finds.values() if not find.is_milepost]


def test_later_drives_add_to_the_records_that_the_journal_holds(simulate, tmp_path):
    path = keep(tmp_path / "j", simulate(*BY_TRUTH)[0].events)
    first, second, *_ = before = debris(path)
    assert len(before) == 18
    Archive(path).mark(first.number, "cleared", "", 1)
    Archive(path).mark(second.number, "false", "", 1)

    def restart(simulation):
        Archive(path, simulation.guard.patrol.ledger)

    events = simulate(*BY_TRUTH, "sim.road.drive=1", before=restart)[0].events
    after = debris(keep(path, events))
    # The cleared one lies there still, so the crew is told again. It is not told of the false one.
    assert [event.name for event in events].count("debris_found") == 1
    assert [(find.passes, find.status) for find in after] == [
        (1, "cleared"),
        (2, "false"),
        *[(2, "open")] * 16,
        (1, "open"),
    ]
    assert all(
        new.views > old.views and new.position != old.position for old, new in zip(before[1:], after[1:], strict=False)
    )


def test_the_patrol_resumes_after_a_dead_camera_and_not_after_disarming(simulate):
    outcome, simulation = simulate(*BY_TRUTH, faults=[Fault(kind="lose_link", link="camera", at=7, lasts=3)])
    assert outcome.fault.name == "road_unwatched"
    seen = len(simulation.events)
    while simulation.rig.seconds < 14:
        simulation.step()
    names = [event.name for event in simulation.events[seen:]]
    assert (names[:2], simulation.guard.state) == (["reset", "armed"], State.ARMED)
    assert "debris_found" in names
    simulation.guard.disarm(simulation.rig.now)
    simulation.step()
    seen = len(simulation.events)
    while simulation.rig.seconds < 17:
        simulation.step()
    assert (simulation.events[seen:], simulation.guard.state) == ([], State.DISARMED)


def test_a_real_patrol_is_barred_by_the_example_mount_and_not_by_the_model(patrol, config):
    model = Detector("highway").info
    assert "camera.mount" in patrol.guarded(config, model, simulated=False)[0].arm(1, 1)
    assert patrol.bars(patrol.configure(None, ["camera.mount={xyz: [2, 0, 1.5], rpy: [-1.6, 0, -1.57]}"]), model) == []
    with pytest.raises(InputError, match="looks ahead"):
        patrol.configure(None, ["camera.mount.rpy=[0, 0.03, 0]"])


def test_finds_without_a_fix_are_reported_as_not_placed_beside_their_mileposts(simulate, tmp_path):
    outcome, simulation = simulate(*BY_TRUTH, faults=[Fault(kind="lose_link", link="gps", at=0)])
    figures = write_report(keep(tmp_path / "j", outcome.events), tmp_path)
    features = json.loads((tmp_path / "finds.geojson").read_text())["features"]
    assert figures["not_placed"] == len(features) == 18
    highway = simulation.rig.scenario.highway
    for feature, thing in zip(features, highway.objects, strict=True):
        assert (feature["geometry"], feature["properties"]["placed"]) == (None, False)
        nearest = min(abs(post.along - thing.along) for post in highway.mileposts)
        assert feature["properties"]["milepost_distance_m"] == pytest.approx(nearest, abs=2)


def test_two_patrols_cannot_share_a_journal(tmp_path):
    with sole_patrol(tmp_path / "j"), pytest.raises(InputError, match="Another patrol"), sole_patrol(tmp_path / "j"):
        pass


@pytest.fixture(scope="module")
def seen(simulate, tmp_path_factory):
    outcome, simulation = simulate(*SEEN)
    simulation.guard.disarm(now := simulation.rig.now)
    events = outcome.events + simulation.guard.step(now, now)[1]
    return keep(tmp_path_factory.mktemp("patrol") / "j", events), simulation.rig.scenario


def test_the_report_has_each_find_its_cropped_photo_and_the_crews_rates(seen, fod, tmp_path):
    journal, scenario = shutil.copy(seen[0], tmp_path), seen[1]
    number, note = debris(seen[0])[0].number, '=HYPERLINK("x") <script>路'
    fod("patrol", "mark", journal, number, "False", "--note", note)
    assert "no find 99" in fod("patrol", "mark", journal, 99, "cleared", status=2)["error"]
    fod("patrol", "truth", "--seed", 1, "--out", "all.csv", "--set", SEEN[0])
    header, _, *rows = (tmp_path / "all.csv").read_text().splitlines()
    (tmp_path / "truth.csv").write_text("\n".join((header, *rows, "10,10", "11,11", "12,12")))
    report = fod("report", journal, "--out", "out", "--truth", "truth.csv")
    assert [report[key] for key in ("finds", "false", "true_objects", "right_finds")] == [6, 1, 8, 5]
    assert [report[key] for key in ("a_rate", "f_rate", "m_rate", "miss_rate")] == pytest.approx(
        [5 / 6, 1 / 6, 2 / 8, 3 / 8]
    )

    table = list(csv.DictReader((tmp_path / "out/finds.csv").read_text("utf-8-sig").splitlines()))
    features = json.loads((tmp_path / "out/finds.geojson").read_text())["features"]
    assert (table[0]["note"], features[0]["properties"]["note"]) == (f"'{note}", note)
    for row, feature, thing in zip(table, features, scenario.highway.objects, strict=True):
        latitude, longitude = scenario.instruments.position(thing.centre)
        assert Geod(ellps="WGS84").inv(longitude, latitude, *feature["geometry"]["coordinates"])[2] < float(
            row["radius_m"]
        )
        assert float(row["offset_m"]) == pytest.approx(thing.left, abs=0.6)
        nearest = min(np.linalg.norm(post.centre - thing.centre) for post in scenario.highway.mileposts)
        assert float(row["milepost_distance_m"]) == pytest.approx(nearest, abs=1.5)
        # At 914 px of focal length, and no nearer than 5 m.
        assert max(cv2.imread(str(tmp_path / "out" / row["photo"])).shape) < 1.5 * 914 * thing.size / 5 + 6
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("data:image/jpeg") == 6 + report["mileposts"]
    assert "<polyline" in page
    assert "only in simulation" in page
    assert {row["model_simulated_only"] for row in table} == {"True"}
    assert not re.search("<script|https?:", page)

    assert fod("patrol", "negatives", journal, "--out", "negatives")["images"] == 1
    (tmp_path / "negatives/data.yaml").write_text("train: images\nnames: [foreign_body, milepost]")
    (sample,) = open_dataset(tmp_path / "negatives").samples
    assert (len(sample.boxes), cv2.imread(str(sample.photo)).shape) == (0, (288, 1280, 3))


def test_depth_can_be_had_later_from_a_stored_capture(seen, fod, tmp_path):
    journal = seen[0]
    assert fod("patrol", "captures", journal, "--out", "pairs", "--first", 5, "--count", 1)["captures"] == 1
    (folder,) = (tmp_path / "pairs").iterdir()
    images = [cv2.imread(str(folder / f"0000005_{eye}.jpg")) for eye in ("left", "right")]
    cameras = [Camera.from_yaml(folder / f"{eye}.yaml") for eye in ("left", "right")]
    readings = json.loads((folder / "0000005.json").read_text())
    assert readings["distance_m"] == pytest.approx(10, abs=0.3)
    assert readings["fix"]["position"] == pytest.approx((48, 11), abs=2e-4)
    # The road on this row, from a camera 1.92 m up and 2 degrees down.
    expected = 1.92 / (np.sin(np.radians(2)) + (600 - 360) / 914)
    assert locate_by_stereo(np.array([[560, 594, 680, 606]]), *images, *cameras).xyz[0, 2] == pytest.approx(
        expected, rel=0.08
    )


@pytest.mark.parametrize(
    "text",
    [
        "Latitude,Longitude\n48.5,-11.25\n",
        "\ufeffObjects, May\r\n\r\nid;Lon (°);LAT\r\n1;-11,25;48,5\r\n;;\r\n",
        '{"features": [{"geometry": {"type": "Point", "coordinates": [-11.25, 48.5]}}, {"geometry": null}]}',
    ],
)
def test_the_truth_is_read_as_offices_save_it(tmp_path, text):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    assert read_truth(tmp_path / "t") == [(48.5, -11.25)]


@pytest.mark.parametrize(
    "text", ["lat,lon\n48,5,11,2\n", "lat,lon\n48.5,\n", "lat,lon\n148,11\n", "x,y\n1,2\n", "lat,lon\n", "{"]
)
def test_a_doubtful_truth_is_refused(tmp_path, text):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError):
        read_truth(tmp_path / "t")
