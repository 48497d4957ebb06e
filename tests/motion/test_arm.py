import io

import numpy as np
import pytest
import yourdfpy
from hypothesis import given
from hypothesis import strategies as st

from fod_ros import InputError
from fod_ros.core import resources
from fod_ros.core.machine import Joints
from fod_ros.core.trajectory import KNOT, Trajectory
from fod_ros.motion.arm import Arm
from fod_ros.motion.description import robot_description
from fod_ros.motion.interlock import ArmInterlock
from fod_ros.motion.planning import move


@pytest.fixture(scope="module")
def build(cell):
    def arm(*assignments, file=None):
        config = cell.configure(file, assignments)
        description = robot_description(config.arm, config.frames.base, config.camera)
        return Arm(config.arm, description), description

    return arm


@pytest.fixture(scope="module")
def own(build):
    arm, description = build()
    return arm, yourdfpy.URDF.load(io.StringIO(description), load_meshes=False)


def turn(arm, joint, angle, knots=40):
    """From home, with the lead that a first trajectory needs."""
    start, end = np.tile(arm.home, (3, 1)), np.tile(arm.home + angle * np.eye(4)[joint], (3, 1))
    wide = type(arm.limits)(-np.inf, np.inf, np.inf, np.inf, np.inf)
    return Trajectory.at_rest(100, arm.home).between(100, 104).followed_by(move(start, end, knots, {}, wide))


@given(st.floats(-0.4, 0.28), st.floats(0.44, 1.02), st.floats(0.42, 0.88))
def test_the_joints_found_put_the_nozzle_there_by_another_librarys_kinematics(own, x, y, z):
    arm, reference = own
    joints = arm.kinematics.reach(np.array([x, y, z]), np.array([0, 1.0, 0]), arm.home)
    reference.update_cfg(dict(zip(arm.joint_names, joints, strict=True)))
    assert reference.get_transform("nozzle", "base_link")[:3, 3] == pytest.approx([x, y, z], abs=3e-4)
    corners = [
        reference.get_transform(link, "base_link")[:3, 3]
        for link in ("turret", "upper_arm", "forearm", "lance", "nozzle")
    ]
    assert arm.kinematics.skeletons(joints[None])[0, :5] == pytest.approx(np.array(corners))


def test_a_urdf_may_be_mounted_or_may_hold_the_base_frame_below_its_root(build, own, tmp_path):
    footprint = """<link name="foot"/><joint name="lift" type="fixed">
        <parent link="foot"/><child link="base_link"/><origin xyz="0 0 0.5"/></joint></robot>"""
    (tmp_path / "whole.urdf").write_text(
        resources.find("cotton_picker", "urdf", ".urdf").read_text().replace("</robot>", footprint)
    )
    nozzle = own[0].kinematics.tool(own[0].home)[0]
    for change, shift in ((f"arm.urdf={tmp_path / 'whole.urdf'}", 0), ("arm.mount.xyz=[0, 0, 0.1]", 0.1)):
        assert build(change)[0].kinematics.tool(own[0].home)[0] - nozzle == pytest.approx([0, 0, shift])


def test_an_arm_that_is_moving_is_not_armed(own):
    interlock, objections = ArmInterlock(own[0]), []
    for knot in range(40):
        joints = Joints(knot * KNOT, own[0].home + 0.002 * min(knot, 20))
        interlock.hear(joints)
        objections.append(interlock.objection(joints.stamp, joints))
    assert "moving" in objections[20]
    assert objections[-1] is None


def test_a_point_out_of_reach_has_no_joints(own):
    assert own[0].kinematics.reach(np.array([0, 1.3, 0.45]), np.array([0, 1.0, 0]), own[0].home) is None


@pytest.mark.parametrize(
    ("name", "file", "joints", "stated"),
    [
        ("ur5", "ur5_robot.urdf", 6, (0.81725, 0.19145, -0.005491)),
        ("so101", "so101_new_calib.urdf", 5, (0.39136, -0.00001, 0.22647)),
    ],
)
def test_public_arms_have_their_stated_zero_pose(build, shared_data, name, file, joints, stated):
    bare = "arm.mount={xyz: [0, 0, 0], rpy: [0, 0, 0]}", "arm.tool_offset=[0, 0, 0]", "arm.keep_out=[]"
    arm, _ = build(f"arm.urdf={shared_data / 'urdf' / file}", *bare, file=f"cotton_picker_{name}")
    assert arm.kinematics.tool(np.zeros(joints))[0] == pytest.approx(stated, abs=1e-5)


def test_a_thin_keep_out_is_found_when_the_arm_is_clear_of_it_at_both_ends(build):
    arm, _ = build("arm.keep_out=[{low: [0.15, 0.2, 0.3], high: [0.151, 0.201, 1.0]}]", "arm.link_radius=0.001")
    sweep = turn(arm, 0, -0.7)
    assert arm.breach(sweep.between(0, 1)) is arm.breach(sweep.between(500, 501)) is None
    assert "keep_out" in arm.breach(sweep)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("arm.tip=nozle", "no link 'nozle'. Did you mean 'nozzle'"),
        ("arm.tip=turret", "at least three"),
        ("arm.home=[0, 1]", "a value for each"),
        ("arm.home=[0, 90, -135, 45]", "position limit"),
        ("arm.home=[0, 0, -1.5, 0]", "box 1"),
    ],
)
def test_a_misconfigured_arm_is_named(build, change, cause):
    with pytest.raises(InputError, match=cause):
        build(change)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "XML"),
        ("</robot>", '<xacro:arm xmlns:xacro="http://www.ros.org/wiki/xacro"/></robot>', "xacro"),
        ('velocity="3.1416"', "", "velocity"),
        ("</robot>", '<link name="loose"/></robot>', "one tree"),
    ],
)
def test_a_broken_urdf_is_named(build, tmp_path, old, new, cause):
    (tmp_path / "arm.urdf").write_text(resources.find("cotton_picker", "urdf", ".urdf").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        build(f"arm.urdf={tmp_path / 'arm.urdf'}")


@pytest.mark.parametrize(
    ("trajectory", "cause"),
    [
        (lambda arm: turn(arm, 0, 0.3), None),
        (lambda arm: turn(arm, 0, 0.3, knots=15), "acceleration"),
        (lambda arm: turn(arm, 0, 0.1, knots=15), "jerk"),
        (lambda arm: turn(arm, 2, -0.4), "position"),
        (lambda arm: turn(arm, 0, -0.8, knots=45), "keep_out"),
        (lambda arm: turn(arm, 0, 0.3, knots=60), "within a second"),
        (lambda arm: turn(arm, 0, 0.3).between(100, 120), "at rest"),
        (lambda arm: Trajectory(90, turn(arm, 0, 0.3).control), "start now"),
        (lambda arm: Trajectory(100, turn(arm, 0, 0.3).control[10:]), "continue"),
        (lambda arm: Trajectory(100, turn(arm, 0, 0.3).control + 0.1), "where the arm is"),
        (lambda arm: turn(arm, 0, 0.3).followed_by(np.full((3, 4), np.nan)), "at rest"),
    ],
)
def test_the_interlock_refuses_each_kind_of_bad_trajectory(own, trajectory, cause):
    arm = own[0]
    problem = ArmInterlock(arm).problem(100 * KNOT, trajectory(arm), Joints(100 * KNOT, arm.home))
    assert problem is None if cause is None else cause in problem


def test_a_stop_brakes_early_is_sent_once_and_holds_off_arming(own):
    arm, interlock, running = own[0], ArmInterlock(own[0]), turn(own[0], 0, 0.6, knots=45)
    interlock.sent(running)
    stop = interlock.stop(110 * KNOT, clock_is_sound=True)
    assert stop.ends_at_rest
    assert stop.agrees_with(running, 110, 114)
    assert stop.positions[-1, 0] < 0.4
    assert interlock.stop(111 * KNOT, clock_is_sound=True) is None
    assert "still stopping" in interlock.objection(112 * KNOT, Joints(0, arm.home))


def test_no_trajectory_is_sent_on_a_clock_that_has_jumped(own):
    interlock = ArmInterlock(own[0])
    interlock.sent(turn(own[0], 0, 0.6, knots=45))
    assert interlock.stop(105 * KNOT, clock_is_sound=False) is None
