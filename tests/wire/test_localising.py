"""The localiser's stage, fed messages as a node or a replay feeds it. The camera looks along the fixed frame's z."""

import cv2
import numpy as np
import pytest

from fod_ros import Camera, Detections
from fod_ros.core.config import CellConfig
from fod_ros.core.machine import Odometry
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.perception.localiser import PointLocaliser
from fod_ros.perception.registration import Registration
from fod_ros.replay.types import outgoing
from fod_ros.wire.channels import odometry
from fod_ros.wire.localising import Localising

COLOUR, WIDE = Camera.ideal(640, 480, 1.0), Camera.ideal(848, 480, 1.5)
DEPTH_POSE = from_rpy((-0.059, 0.002, 0.001), (0.01, -0.02, 0.005))
BALL, RADIUS = np.array((0.1, -0.05, 0.7)), 0.03
SURFACE = BALL * (1 - RADIUS / np.linalg.norm(BALL))


def ball_depth(camera, centre):
    """Millimetres to a ball before a wall, by intersecting each pixel's ray with it."""
    rays = camera.rays(np.stack(np.meshgrid(range(camera.width), range(camera.height)), axis=-1).reshape(-1, 2))
    a, b = (rays**2).sum(axis=1), rays @ centre
    inside = b**2 - a * (centre @ centre - RADIUS**2)
    z = np.where(inside > 0, (b - np.sqrt(inside.clip(0))) / a, 1.4)
    return (1000 * z).round().astype(np.uint16).reshape(camera.height, camera.width)


def ball_box():
    middle, half = COLOUR.project(BALL[None])[0] + 0.5, COLOUR.matrix[0, 0] * RADIUS / BALL[2]
    return np.array([[*(middle - half), *(middle + half)]])


def run(camera, messages, topics=None):
    """Gives the last tracks, and why frames were dropped."""
    config = CellConfig.model_validate(
        {"camera": {"frame": "eye", "mount": {}, **camera}, "ros": {"topics": topics or {}}}
    )
    tracks, dropped = [], []
    stage = Localising(
        config, config.ros.topics, PointLocaliser(config), [odometry(config)], tracks.append, dropped.append
    )
    for stamp in range(10**9, 14 * 10**8, 10**8 // 3):
        stage.add_boxes(Detections(ball_box(), np.ones(1), np.zeros(1, int), stamp, "eye"), (640, 480))
        stage.hear("odometry", outgoing.odometry(Odometry(stamp, np.eye(4), 0), config.frames))
        for key, message in messages(stamp).items():
            stage.hear(key, message)
    stage.finish()
    return tracks[-1] if tracks else None, " ".join(dropped)


def unaligned(stamp):
    return {
        "camera_info": outgoing.camera_info(COLOUR, stamp, "eye"),
        "depth": outgoing.image(ball_depth(WIDE, apply(invert(DEPTH_POSE), BALL)), stamp, "depth"),
        "depth_info": outgoing.camera_info(WIDE, stamp, "depth"),
        "tf_static": outgoing.tf("eye", "depth", DEPTH_POSE, stamp),
    }


def test_depth_from_another_lens_is_registered_to_colour():
    def with_our_mount(stamp):
        messages = unaligned(stamp)
        messages["tf_static"].transforms = [
            outgoing.transform("depth", "eye", invert(DEPTH_POSE), stamp),
            outgoing.transform("base_link", "eye", np.eye(4), stamp),
        ]
        return messages

    tracks, dropped = run({}, with_our_mount)
    assert not dropped
    assert tracks.xyz[0] == pytest.approx(BALL - (0, 0, RADIUS), abs=0.003)


@pytest.mark.parametrize(
    ("missing", "cause"), [("depth_info", "aligned_depth_to_color/camera_info"), ("tf_static", "No transform")]
)
def test_what_registration_lacks_is_named(missing, cause):
    tracks, dropped = run({}, lambda stamp: {key: each for key, each in unaligned(stamp).items() if key != missing})
    assert tracks is None
    assert cause in dropped


def test_registration_follows_a_distorted_colour_lens_and_leaves_no_gaps_in_an_object():
    colour = Camera(640, 480, COLOUR.matrix, (-0.3, 0.1, 0, 0, 0))
    centre = np.array((0.25, 0.17, 0.6))
    registered = Registration(WIDE, colour).apply(ball_depth(WIDE, apply(invert(DEPTH_POSE), centre)), DEPTH_POSE)
    expected = ball_depth(colour, centre) / 1000
    core = cv2.erode((expected < 1).astype(np.uint8), np.ones((11, 11))) > 0
    assert core.sum() > 500
    assert np.abs(registered - expected)[core].max() < 0.008


def stereo(stamp, skew=0, lens=(0, 0, 0, 0, 0)):
    """A patch at the ball's near surface, 60 px nearer than the blank wall. The images are rectified."""
    focal, patch = (
        COLOUR.matrix[0, 0],
        cv2.resize(np.random.default_rng(0).integers(0, 255, (16, 16, 3), np.uint8), (50, 50)),
    )
    (x, y), images = ball_box()[0, :2].round().astype(int), np.full((2, 480, 640, 3), 128, np.uint8)
    images[0, y : y + 50, x : x + 50] = images[1, y : y + 50, x - 60 : x - 10] = patch
    shift = (-60 * SURFACE[2], 0, 0)
    left, right = (
        Camera(640, 480, COLOUR.matrix, lens, projection=np.column_stack((COLOUR.matrix, s)))
        for s in ((0, 0, 0), shift)
    )
    assert 0.05 < -shift[0] / focal < 0.1
    return {
        "camera_info": outgoing.camera_info(left, stamp, "eye"),
        "right_info": outgoing.camera_info(right, stamp, "right"),
        "image": outgoing.image(images[0], stamp, "eye"),
        "right_image": outgoing.image(images[1], stamp + skew, "right"),
    }


def test_a_stereo_pair_named_as_rectified_is_not_undistorted_again():
    topics = {"image": "left/image_rect_color", "right_image": "right/image_rect_color"}
    tracks, _ = run({"ranging": "stereo"}, lambda stamp: stereo(stamp, lens=(-0.4, 0.1, 0, 0, 0)), topics)
    assert tracks.xyz[0] == pytest.approx(BALL - (0, 0, RADIUS), abs=0.004)


def test_a_pair_that_was_not_taken_together_is_refused():
    tracks, dropped = run({"ranging": "stereo"}, lambda stamp: stereo(stamp, skew=12 * 10**6))
    assert tracks is None
    assert "Synchronise" in dropped


def test_a_camera_on_the_arm_follows_its_link():
    def messages(stamp):
        hand = from_rpy((0, 0, 0.25), (0, 0, 0))
        return {**unaligned(stamp), "tf": outgoing.tf("base_link", "hand", hand, stamp)}

    tracks, _ = run({"link": "hand", "mount": {"xyz": (0.5, 0, 0)}}, messages)
    assert tracks.xyz[0] == pytest.approx(BALL + np.array((0.5, 0, 0.25 - RADIUS)), abs=0.003)
