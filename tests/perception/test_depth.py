import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fod_ros import Camera, InputError, locate_by_depth

CAMERA = Camera(640, 480, np.array([[470.0, 0, 319.5], [0, 470, 239.5], [0, 0, 1]]))
RAYS = np.dstack((*np.meshgrid((np.arange(640) - 319.5) / 470, (np.arange(480) - 239.5) / 470), np.ones((480, 640))))


def ball(centre, radius, background=1.6):
    """A ray-traced depth image, the ball's box, and the point of it nearest the camera."""
    along, squared = RAYS @ centre, (RAYS**2).sum(axis=2)
    discriminant = along**2 - squared * (centre @ centre - radius**2)
    depth = np.where(discriminant > 0, (along - np.sqrt(discriminant.clip(0))) / squared, background)
    rows, columns = np.nonzero(discriminant > 0)
    box = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])
    return depth, box, centre * (1 - radius / np.linalg.norm(centre))


@given(st.floats(-0.5, 0.5), st.floats(-0.35, 0.35), st.floats(0.4, 0.9), st.floats(0, 0.55), st.floats(0.03, 0.2))
def test_a_ball_is_placed_through_noise_holes_and_a_leaf(x, y, z, covered, leaf_gap):
    depth, box, nearest = ball(np.array([x, y, 1]) * z, 0.025)
    x1, y1, x2, y2 = box[0]
    depth[max(0, y1 - 30) : y2 + 30, max(0, x1 - 50) : int(x1 + covered * (x2 - x1))] = nearest[2] - leaf_gap
    random = np.random.default_rng(0)
    depth = (depth + random.normal(0, 0.004, depth.shape) * depth**2) * (random.random(depth.shape) > 0.1)
    points = locate_by_depth(box, (depth * 1000).round().astype(np.uint16), CAMERA)
    error = np.linalg.norm(points.xyz[0] - nearest)
    assert error < 0.005
    assert error < 2 * points.sigma[0]
    assert points.size[0] == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_a_hole_at_the_centre_does_not_matter(hole):
    depth, box, nearest = ball(np.array([0, 0, 0.5]), 0.03, background=hole)
    depth[230:250, 310:330] = hole
    assert locate_by_depth(box, depth.astype(np.float32), CAMERA).xyz[0] == pytest.approx(nearest, abs=0.002)


def test_a_flat_object_in_a_loose_box_is_told_from_the_wall_behind_it():
    depth = np.full((480, 640), 3000, np.uint16)
    depth[115:185, 415:485] = 1200
    expected = [(450 - 320) / 470 * 1.2, (150 - 240) / 470 * 1.2, 1.2]
    assert locate_by_depth(np.array([[400, 100, 500, 200]]), depth, CAMERA).xyz[0] == pytest.approx(expected, abs=0.002)


def test_a_thin_stem_across_a_flat_surface_is_not_the_object():
    depth = np.full((480, 640), 1000, np.uint16)
    depth[:, 310:330] = 600
    assert locate_by_depth(np.array([[270, 190, 370, 290]]), depth, CAMERA).xyz[0, 2] == pytest.approx(1, abs=0.002)


def test_no_depth_means_no_position():
    depth = np.full((480, 640), 900, np.uint16)
    depth[:200, :200] = 0
    boxes = np.array([[50, 50, 120, 120], [700, 10, 750, 60], [300, 300, 300, 300], [np.nan] * 4, [300, 300, 350, 350]])
    points = locate_by_depth(boxes, depth, CAMERA)
    assert np.isnan(points.xyz).all(axis=1).tolist() == np.isnan(points.sigma).tolist() == [True] * 4 + [False]
    assert locate_by_depth(np.empty((0, 4)), depth, CAMERA).xyz.shape == (0, 3)


def test_an_object_cut_by_the_images_edge_is_uncertain_enough_to_cover_its_error():
    depth, box, nearest = ball(np.array([0.335, 0, 0.5]), 0.025)
    points = locate_by_depth(box, depth, CAMERA)
    assert 0.005 < np.linalg.norm(points.xyz[0] - nearest) < 2 * points.sigma[0]


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.full((480, 640), 800.0), "unit"),
        (np.full((480, 640), 2, np.uint16), "unit"),
        (np.full((240, 424), 800, np.uint16), "424x240.*aligned"),
        (np.full((480, 640), 80, np.uint8), "uint8"),
    ],
)
def test_misread_depth_is_named(depth, cause):
    with pytest.raises(InputError, match=cause):
        locate_by_depth(np.array([[10, 10, 50, 50]]), depth, CAMERA)


def test_real_realsense_frames_give_their_stated_centre_depths(shared_data):
    camera = Camera(640, 480, np.array([[617.25, 0, 317.3921], [0, 617.5486, 245.9802], [0, 0, 1]]))
    stated = [844, 0, 866, 860, 996, 1698, 2065, 963, 0, 791]
    for path, millimetres in zip(sorted((shared_data / "rgbd" / "depth").iterdir()), stated, strict=True):
        depth = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        half = 6 if millimetres else 30
        z = locate_by_depth(np.array([[320 - half, 240 - half, 321 + half, 241 + half]]), depth, camera).xyz[0, 2]
        patch = depth[210:271, 290:351]
        low, high = (
            (0.98 * millimetres, 1.02 * millimetres) if millimetres else np.percentile(patch[patch > 0], (2, 98))
        )
        assert low <= 1000 * z <= high, path
