import gc
import time
from queue import SimpleQueue

import numpy as np
import pyrealsense2 as rs
import pytest
from realsenses import OFFSET, SoftwareCamera

from fod_ros import InputError, locate_by_depth
from fod_ros.core.config import RealSenseConfig
from fod_ros.drivers.realsense import RealSense

SQUARE = [(234, 214, 298, 278)]


@pytest.fixture
def context():
    """It sees only software devices, so a real camera on this machine is left alone."""
    return rs.context({"device-mask": int(rs.product_line.sw_only) | int(rs.product_line.any), "dds": False})


def plug_in(context, **options):
    """A context knows a software device only for as long as someone holds the list that announced it."""
    camera, announced = SoftwareCamera(**options), SimpleQueue()
    context.set_devices_changed_callback(lambda change: announced.put(change.get_new_devices()))
    camera.device.add_to(context)
    camera.cable = announced.get(timeout=10)
    return camera


def take(driver, camera, clock=lambda: time.time() * 1000 - 40, **options):
    """A frame, and the time that it was sent with."""
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        camera.send(sent := clock(), **options)
        if taken := driver.read(0.033):
            return *taken, sent
    pytest.fail(driver.problem)


@pytest.mark.parametrize("unit", [0.001, 0.0001])
def test_depth_is_aligned_and_scaled_and_the_stamp_is_the_captures(context, unit):
    camera, driver = plug_in(context, unit=unit), RealSense(RealSenseConfig(), context)
    frame, lens, sent = take(driver, camera)
    assert frame.colour[240, 260].tolist() == [0, 0, 255]
    assert locate_by_depth(SQUARE, frame.depth, lens).xyz[0] == pytest.approx((-OFFSET, 0, 0.6), abs=0.002)
    assert sent - 500 < frame.stamp / 1e6 <= sent + 0.001
    driver.close()


def test_a_cameras_own_clock_is_carried_over_to_ours(context):
    camera, driver = plug_in(context), RealSense(RealSenseConfig(), context)
    frame = take(driver, camera, lambda: time.monotonic() * 1000, domain=rs.timestamp_domain.hardware_clock)[0]
    assert frame.stamp / 1e9 == pytest.approx(time.time(), abs=5)
    driver.close()


def test_the_lens_projects_as_librealsense_has_it(context):
    camera, driver = (
        plug_in(context, coefficients=(-0.056, 0.066, -0.0007, 0.0008, -0.021)),
        RealSense(RealSenseConfig(), context),
    )
    point = [0.45, -0.33, 1.0]
    assert take(driver, camera)[1].project(np.array([point]))[0] == pytest.approx(
        rs.rs2_project_point_to_pixel(camera.lens, point), abs=0.05
    )
    driver.close()


def test_a_camera_is_chosen_by_serial_and_a_wrong_choice_is_explained(context):
    cameras = [plug_in(context, serial=serial) for serial in ("111", "022")]
    with pytest.raises(InputError, match="022"):
        RealSense(RealSenseConfig(), context).read(0)
    for config, cause in (({"serial": 9}, "111"), ({"serial": 111, "width": 1280}, "640x480 at 30")):
        driver = RealSense(RealSenseConfig(**config), context)
        assert driver.read(0) is None
        assert cause in driver.problem
    driver = RealSense(RealSenseConfig(serial=22), context)
    take(driver, cameras[1])
    assert driver.serial == "022"
    driver.close()


def test_an_unplugged_camera_is_found_again_and_no_other_is_taken_for_it(context):
    camera, driver = plug_in(context), RealSense(RealSenseConfig(), context)
    take(driver, camera)
    del camera
    other, deadline = plug_in(context, serial="999"), time.monotonic() + 20
    while "No RealSense 012345" not in driver.problem:
        assert time.monotonic() < deadline, driver.problem
        other.send(time.time() * 1000)
        driver.read(0.05)
        gc.collect()
    take(driver, plug_in(context))
    assert (driver.serial, driver.problem) == ("012345", "")
    driver.close()


def test_depth_from_another_moment_is_never_given_the_colours_stamp(context):
    camera, driver = plug_in(context), RealSense(RealSenseConfig(), context)
    for number in range(40):
        camera.send(1e12 + 200 * number, depth_lag=100)
        assert driver.read(0.02) is None
    driver.close()
