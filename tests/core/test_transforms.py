import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from fod_ros.core.transforms import TransformHistory, TransformUnknown, from_rpy, pose_matrix

MS = 1_000_000


def shifted(x):
    return from_rpy((x, 0, 0), (0, 0, 0))


@given(st.integers(0, 10_000), st.integers(0, 100))
def test_a_pose_between_samples_matches_scipy(seed, percent):
    random = np.random.default_rng(seed)
    turns, places = Rotation.from_quat(random.normal(size=(2, 4))), random.normal(size=(2, 3))
    history = TransformHistory()
    for index in (1, 0):
        history.add("odom", "base", pose_matrix(places[index], turns[index].as_matrix()), index * 100 * MS)
    share = percent / 100
    expected = pose_matrix(places[0] + share * (places[1] - places[0]), Slerp([0, 1], turns)(share).as_matrix())
    assert history.lookup("odom", "base", percent * MS) == pytest.approx(expected, abs=1e-7)


def test_frames_on_different_branches_are_related_through_their_parent():
    history = TransformHistory()
    history.add("base", "camera", from_rpy((1, 0, 0), (0, 0, np.pi / 2)))
    history.add("/base", "/tool", from_rpy((1, 2, 0), (0, 0, 0)))
    assert history.lookup("camera", "tool", 5)[:3, 3] == pytest.approx([2, 0, 0])


@pytest.mark.parametrize("stamp", [999 * MS, 1500 * MS, 2001 * MS])
def test_no_pose_is_invented_before_after_or_across_an_outage(stamp):
    history = TransformHistory()
    history.add("odom", "base", shifted(0), 1000 * MS)
    history.add("odom", "base", shifted(1), 2000 * MS)
    with pytest.raises(TransformUnknown, match="'odom' to 'base'"):
        history.lookup("odom", "base", stamp)


def test_a_missing_link_lists_the_known_frames():
    history = TransformHistory()
    history.add("base", "camera_link", shifted(0))
    with pytest.raises(TransformUnknown, match="base, camera_link"):
        history.lookup("base", "camera", 1)


def test_poses_are_accepted_again_after_the_clock_is_set_back():
    history = TransformHistory()
    for stamp, x in ((60_000, 9), (1000, 0), (1100, 1)):
        history.add("odom", "base", shifted(x), stamp * MS)
    assert history.lookup("odom", "base", 1050 * MS)[0, 3] == pytest.approx(0.5)
