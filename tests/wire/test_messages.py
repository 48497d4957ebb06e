import numpy as np
import pytest
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, JointState

from fod_ros import InputError
from fod_ros.core.config import FramesConfig
from fod_ros.nodes.messages import outgoing
from fod_ros.wire import incoming


def joint_state(names, positions, stamp=5):
    return JointState(header=outgoing.header(stamp), name=names, position=positions)


def test_joints_are_found_by_name_and_other_publishers_are_ignored():
    assert incoming.joints(joint_state(["b", "wheel", "a"], [2.0, 9.0, 1.0]), ["a", "b"]).positions.tolist() == [1, 2]
    assert incoming.joints(joint_state(["wheel"], [9.0]), ["a", "b"]) is None


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (joint_state(["a"], [1.0]), "each of"),
        (joint_state(["a", "b"], [1.0, np.nan]), "finite"),
        (joint_state(["a", "b"], [1.0, 2.0], 0), "zero"),
    ],
)
def test_unusable_joint_states_are_named(message, cause):
    with pytest.raises(InputError, match=cause):
        incoming.joints(message, ["a", "b"])


def test_odometry_of_another_frame_is_not_taken_for_the_bases():
    with pytest.raises(InputError, match="base_footprint"):
        incoming.odometry(Odometry(header=outgoing.header(5, "odom"), child_frame_id="base_footprint"), FramesConfig())


def test_an_all_zero_camera_info_is_named():
    with pytest.raises(InputError, match="not calibrated"):
        incoming.camera(CameraInfo(width=640, height=480))


def test_binning_and_a_region_of_interest_change_the_intrinsics():
    info = CameraInfo(
        width=1280, height=960, k=[1000.0, 0.0, 639.5, 0.0, 1000.0, 479.5, 0.0, 0.0, 1.0], binning_x=2, binning_y=2
    )
    info.roi.x_offset, info.roi.width, info.roi.height = 240, 800, 960
    camera = incoming.camera(info)
    assert (camera.width, camera.height) == (400, 480)
    assert camera.matrix[:2].tolist() == [[500, 0, 199.5], [0, 500, 239.5]]
