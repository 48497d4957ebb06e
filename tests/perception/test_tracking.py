import numpy as np
import pytest

from fod_ros import Camera, Detections, InputError
from fod_ros.core.config import CameraConfig, CellConfig, Mount, TrackerConfig
from fod_ros.core.transforms import from_rpy
from fod_ros.perception.localiser import PointLocaliser
from fod_ros.perception.tracker import Sightings, Tracker
from fod_ros.perception.views import DepthView

FRAME = 33_333_333


class Watch:
    def __init__(self):
        self.tracker, self.stamp = Tracker(TrackerConfig(), "odom"), 0

    def see(self, *centres, frames=1, sigma=0.002, in_view=True):
        centres, count = np.reshape(centres, (-1, 3)), len(centres)
        for _ in range(frames):
            self.stamp += FRAME
            columns = np.full(count, sigma), np.full(count, 0.05), np.zeros(count, int)
            seen = Sightings(self.stamp, centres, *columns, facing=np.array([0, -1.0, 0]))
            tracks = self.tracker.update(seen, lambda at, _: np.full(len(at), in_view))
        return tracks


def test_a_track_is_confirmed_on_its_sixth_sighting_at_its_near_surface():
    watch = Watch()
    assert len(watch.see((1, 2, 3), frames=5)) == 0
    assert watch.see((1, 2, 3)).xyz == pytest.approx(np.array([[1, 1.975, 3]]))


def test_neither_flickers_nor_doubtful_sightings_are_confirmed():
    watch = Watch()
    for _ in range(10):
        assert len(watch.see((1, 2, 3))) == len(watch.see(frames=10)) == 0
    assert len(watch.see((1, 2, 3), frames=30, sigma=0.02)) == 0


@pytest.mark.parametrize(("in_view", "seconds"), [(True, 1), (False, 60)])
def test_a_track_ages_out_on_empty_frames(in_view, seconds):
    watch = Watch()
    watch.see((1, 2, 3), frames=6)
    assert len(watch.see(frames=30 * seconds - 1, in_view=in_view)) == 1
    assert len(watch.see(frames=3, in_view=in_view)) == 0


def test_touching_objects_keep_their_own_ids_and_noise_averages_out():
    watch, random = Watch(), np.random.default_rng(0)
    truth = np.array([[0, 1, 0], [0.045, 1, 0]])
    watch.see(*truth)
    for _ in range(100):
        tracks = watch.see(*random.permutation(truth + random.normal(0, 0.003, (2, 3))), sigma=0.005)
    assert tracks.ids.tolist() == [1, 2]
    assert tracks.xyz == pytest.approx(truth - (0, 0.025, 0), abs=0.001)


def test_two_boxes_on_one_object_make_one_track():
    assert len(Watch().see((0, 1, 0), (0.01, 1, 0), frames=20)) == 1


def test_many_poor_views_do_not_outweigh_a_few_good_ones():
    watch = Watch()
    watch.see((0, 1, 0), frames=6)
    assert abs(watch.see((0.015, 1, 0), frames=60, sigma=0.012).xyz[0, 0]) < 0.001


class Drive:
    """A camera that looks along +y from a base that moves along x, past a 5 cm tile at (0.3, 0.5, 0)."""

    def __init__(self, speed):
        self.localiser = PointLocaliser(
            CellConfig(camera=CameraConfig(frame="eye", mount=Mount(rpy=(-np.pi / 2, 0, 0))))
        )
        self.camera = Camera(640, 480, np.array([[400.0, 0, 319.5], [0, 400, 239.5], [0, 0, 1]]))
        self.speed = speed

    def frame(self, number, odometry_offset=0.0, covered=False):
        stamp = 10**9 + number * FRAME
        # Odometry runs ahead of the image, and is never stamped at its capture time.
        for time in (stamp - 7_000_000, stamp + 13_000_000, stamp + 26_000_000):
            x = self.speed * (time / 1e9 - 1) + odometry_offset
            self.localiser.transforms.add("odom", "base_link", from_rpy((x, 0, 0), (0, 0, 0)), time)
        u = round(320 + 400 * (0.3 - self.speed * number / 30) / 0.5)
        depth = np.full((480, 640), 1400, np.uint16)
        depth[220:260, u - 20 : u + 20] = 300 if covered else 500
        boxes = np.array([[u - 20, 220, u + 20, 260]], float)[: not covered]
        found = Detections(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int), stamp, "eye")
        return self.localiser.update(found, DepthView(depth, self.camera))


def test_an_object_whose_boxes_never_overlap_is_one_track_placed_at_capture_time():
    drive = Drive(speed=2.0)
    tracks = [drive.frame(number) for number in range(10)][-1]
    assert tracks.ids.tolist() == [1]
    assert tracks.xyz[0] == pytest.approx([0.3, 0.5, 0], abs=0.003)


def test_a_track_behind_a_leaf_is_kept():
    drive = Drive(speed=0.0)
    assert len([drive.frame(number, covered=number > 8) for number in range(90)][-1]) == 1


def test_a_blind_depth_camera_is_not_taken_for_an_empty_row():
    drive = Drive(speed=0.0)
    drive.frame(0)
    nothing = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, int), 10**9 + 1, "eye")
    with pytest.raises(InputError, match="no readings"):
        drive.localiser.update(nothing, DepthView(np.zeros((480, 640), np.uint16), drive.camera))


def test_a_repeated_image_is_refused():
    drive = Drive(speed=0.0)
    drive.frame(0)
    with pytest.raises(InputError, match="repeats"):
        drive.frame(0)


@pytest.mark.parametrize(("frame", "jump"), [(9, 3.0), (9, 0.05), (70, 0.5)])
def test_tracks_are_forgotten_when_the_odometry_is_reset(frame, jump):
    drive = Drive(speed=0.0)
    assert len([drive.frame(number) for number in range(8)][-1]) == 1
    assert len(drive.frame(frame, odometry_offset=jump)) == 0
