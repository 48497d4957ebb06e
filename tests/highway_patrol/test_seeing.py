"""What several views and the height tell apart, given boxes on everything: a detector at its worst."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from fod_ros import Detector
from fod_ros.cells.highway_patrol.config import CLASSES
from fod_ros.cells.highway_patrol.optics import through_a_lens
from fod_ros.cells.highway_patrol.scenery import Highway, Thing
from fod_ros.core.geodesy import Fix, displaced
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import apply
from fod_ros.core.types import SECOND, Detections
from fod_ros.perception.views import PlaneView, StereoView
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.sensors import NoisyCamera

ROAD = ["sim.road.length=50", "sim.road.objects_per_km=180", "sim.road.decoys_per_km=400", "sim.road.vehicles=1"]
NOTHING = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, int))


@pytest.fixture(scope="module")
def drive(patrol):
    """A frame every 2 m, with a car that keeps 11 m ahead. Its boxes are those of objects, decoys and the car."""
    config = patrol.configure(None, [*ROAD, "sim.road.milepost_spacing=null"])
    highway, random, frames = Highway(config, 4), np.random.default_rng(0), []
    sensor, car = NoisyCamera(config.sim.camera, random), highway.scene.bodies[0]
    with closing(MujocoWorld(highway.scene)) as world:
        for number, along in enumerate(range(8, 84, 2), start=10):
            pose, ahead = highway.road.pose(along), highway.road.pose(along + 16, -1.0 + 6 * (along > 24))
            world.place_robot(pose, {})
            world.place([car.name], ahead[None])
            exact = world.look(number * SECOND // 10)
            things = [
                *highway.objects,
                *highway.decoys,
                Thing("car", 0, 0, 1, apply(ahead, car.shapes[1].vertices[:24])),
            ]
            found = highway.labels(things, pose @ highway.scene.camera_pose, exact, 35)
            boxes = found.boxes + random.normal(0, 0.4, found.boxes.shape)
            found = replace(found, boxes=boxes, scores=np.full(len(found), 0.9), frame_id=config.camera.frame)
            frames.append((pose, sensor.capture(replace(through_a_lens(exact), depth=None)), found))
    return highway, frames


def confirmed(patrol, drive, *assignments):
    """The thing nearest each confirmed track, and the track's last size and height."""
    (highway, frames), config = drive, patrol.configure(None, [*assignments, "capture.store_images=false"])
    localiser, tracks = patrol.localiser(config, CLASSES), {}
    for pose, frame, found in frames:
        localiser.hear(Odometry(frame.stamp, pose, 20))
        view = StereoView(frame.colour, frame.right, *highway.scene.cameras)
        is_stereo = config.camera.ranging == "stereo"
        survey = localiser.update(
            found, view if is_stereo else PlaneView(frame.colour, view.camera, config.camera.mount.pose)
        )
        tracks |= {
            number: row for number, *row in zip(survey.ids, survey.xyz, survey.size, survey.heights, strict=True)
        }
    things = [*highway.objects, *highway.decoys]
    nearest = [min(things, key=lambda thing: np.linalg.norm(thing.centre - xyz)) for xyz, _, _ in tracks.values()]
    return [
        (thing, np.linalg.norm((thing.centre - xyz)[:2]), *rest)
        for thing, (xyz, *rest) in zip(nearest, tracks.values(), strict=True)
    ]


@pytest.mark.parametrize(
    "change", ["camera.ranging=stereo", "camera.mount.rpy=[-1.623, 0, -1.5708]", "camera.ranging=plane"]
)
def test_objects_are_confirmed_once_and_decoys_and_traffic_are_not(patrol, drive, change):
    tracks, objects = confirmed(patrol, drive, change), drive[0].objects
    # A single camera cannot tell the lowest objects from paint.
    needed = {thing.along for thing in objects if np.ptp(thing.outline[:, 2]) > 0.1 * ("plane" in change)}
    places = [thing.along for thing, *_ in tracks]
    assert needed <= set(places) <= {thing.along for thing in objects}
    assert len(set(places)) == len(places) >= 7
    for thing, error, size, height in tracks:
        assert error < 0.25 + thing.size / 3
        assert size == pytest.approx(thing.size, rel=0.5)
        assert height == pytest.approx(np.ptp(thing.outline[:, 2]), abs=0.05, rel=0.5)


def test_without_the_height_the_decoys_would_be_confirmed(patrol, drive):
    assert len(confirmed(patrol, drive, "patrol.min_height=0")) >= len(drive[0].objects) + 12


def test_fixes_that_drive_off_capture_nothing_while_the_road_stays_the_same(patrol, config, drive):
    def captures(frames):
        localiser, sensor, count = (
            patrol.localiser(config, CLASSES),
            NoisyCamera(config.sim.camera, np.random.default_rng(0)),
            0,
        )
        for second, frame in enumerate(frames, start=1):
            localiser.hear(Fix(second * SECOND, displaced((48, 11), 4j * second)))
            found = replace(NOTHING, stamp=second * SECOND, frame_id=config.camera.frame)
            noisy = sensor.capture(frame)
            count += localiser.update(found, StereoView(noisy.colour, noisy.right, *drive[0].scene.cameras)).captured
        return count

    frames = [frame for _, frame, _ in drive[1][:12]]
    assert captures(frames) >= 8
    assert captures(frames[:1] * 12) == 0


def test_with_no_fix_and_no_odometry_objects_are_still_confirmed_and_nothing_is_captured(patrol, config, drive):
    localiser = patrol.localiser(config, CLASSES)
    cameras = drive[0].scene.cameras
    surveys = [localiser.update(found, StereoView(frame.colour, frame.right, *cameras)) for _, frame, found in drive[1]]
    assert not any(survey.captured for survey in surveys)
    assert len({number for survey in surveys for number in survey.ids}) == pytest.approx(len(drive[0].objects), abs=2)


def test_a_1080p_frame_is_searched_unshrunk(patrol, config):
    wide = patrol.configure(
        None, [*ROAD, "sim.camera.width=1920", "sim.camera.height=1080", "sim.road.object_size=[0.15, 0.2]"]
    )
    highway, detector = Highway(wide, 5), Detector(**config.detector.model_dump())
    pose = highway.road.pose(highway.objects[0].along - 16)
    with closing(MujocoWorld(replace(highway.scene, baseline=0))) as world:
        world.place_robot(pose, {})
        exact = world.look()
    truth = highway.labels(highway.objects, pose @ highway.scene.camera_pose, exact, 30)
    found = detector.detect(through_a_lens(exact).colour)
    assert detector.info.simulated_only
    assert detector.classes == CLASSES
    assert len(truth) >= 2
    assert all(np.abs(found.boxes - box).max(axis=1).min() < 4 for box in truth.boxes)
