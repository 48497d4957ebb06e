"""The simulator is as hard as it claims, and its scorer can fail."""

from contextlib import closing

import numpy as np
import pytest

from fod_ros.core.machine import Joints
from fod_ros.core.trajectory import Waypoints
from fod_ros.core.transforms import apply, from_rpy, invert
from fod_ros.core.types import Tracks
from fod_ros.motion.arm import Arm
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.rig import Rig
from fod_ros.sim.sensors import Frame, NoisyCamera

MS = 1_000_000


@pytest.fixture
def config(cell):
    return cell.configure(None, ["platform.row_length=1", "sim.row.start=-0.3", "sim.camera.rate=1"])


@pytest.fixture
def rig(cell, config):
    scenario = cell.scenario(config, 3)
    with closing(MujocoWorld(scenario.scene)) as world:
        yield Rig(scenario, world, 3)


def violations(rig):
    return {rule for rule, count in rig.scenario.score(1).violations.items() if count}


def test_the_default_scene_is_the_stated_one(cell):
    config = cell.configure()
    scenario = cell.scenario(config, 0)
    bolls, scene = scenario.bolls, scenario.scene
    assert bolls.is_open.sum() == 63
    assert (~bolls.is_open).sum() == 21
    assert 0.04 <= 2 * bolls.radii[bolls.is_open].min() < 2 * bolls.radii.max() <= 0.06
    assert np.percentile(bolls.centres[:, 1] - scene.camera_pose[1, 3], (0, 100)) == pytest.approx((0.4, 0.9), abs=0.03)
    assert (config.arm.max_velocity, config.arm.max_acceleration, config.arm.max_jerk) == (np.pi, 10, 100)
    shares = []
    with closing(MujocoWorld(scene)) as world:
        for index in np.flatnonzero(bolls.is_open):
            base = from_rpy((bolls.centres[index, 0] - scene.camera_pose[0, 3], 0, 0), (0, 0, 0))
            world.place_robot(base, {})
            shares.append(bolls.in_view(scene.camera, base @ scene.camera_pose, world.look())[1][index])
    assert np.mean(np.array(shares) < 0.9) >= 1 / 3


def test_rendered_depth_meets_the_true_surfaces(rig):
    scene, bolls = rig.scenario.scene, rig.scenario.bolls
    rig.advance()
    exact = rig.world.look()
    clear = bolls.is_open & (bolls.in_view(scene.camera, scene.camera_pose, exact)[1] == 1)
    points = apply(invert(scene.camera_pose), bolls.surfaces[clear])
    columns, rows = scene.camera.project(points).round().astype(int).T
    assert clear.sum() > 2
    assert exact.depth[rows, columns] == pytest.approx(points[:, 2], abs=0.002)


def test_depth_has_the_stated_noise_and_holes(config):
    frame = NoisyCamera(config.sim.camera, np.random.default_rng(0)).capture(
        Frame(0, np.zeros((480, 640, 3), np.uint8), np.full((480, 640), 0.9, np.float32))
    )
    readings = frame.depth[frame.depth > 0] / 1000
    assert 1 - readings.size / frame.depth.size == pytest.approx(0.1, abs=0.01)
    assert (readings.mean(), readings.std()) == pytest.approx((0.9, 0.004 * 0.81), abs=1e-4)


def test_a_frame_arrives_sixty_milliseconds_after_its_stamp(rig):
    arrivals = [(rig.now - each.stamp, type(each)) for _ in range(20) for each in rig.advance()]
    assert (60 * MS, Frame) in arrivals
    assert (0, Joints) in arrivals


@pytest.mark.parametrize(
    ("joint", "angle", "seconds", "rules"),
    [
        (0, 0.3, 1.0, set()),
        (0, 0.1, 0.3, {"jerk"}),
        (0, 1.0, 0.5, {"velocity", "acceleration", "jerk"}),
        (2, -0.4, 1.0, {"joint_position"}),
        (0, -0.9, 1.5, {"keep_out"}),
    ],
)
def test_the_judge_sees_each_broken_limit(rig, joint, angle, seconds, rules):
    home, still = rig.scenario.arm.positions, np.zeros((2, 4))
    times = rig.now + 20 * MS + np.array([0, round(seconds * 1e9)])
    rig.command("trajectory", Waypoints(times, np.array([home, home + angle * np.eye(4)[joint]]), still, still))
    while rig.now < times[1] + 50 * MS:
        rig.advance()
    assert violations(rig) == rules


@pytest.fixture
def hold(rig, config):
    """Puts the nozzle by a boll at once, so the arm's limits are not what is being judged."""
    arm = Arm(config.arm, rig.scenario.scene.robot)

    def at(index, ms, off=0.0, suction=True):
        place = rig.scenario.bolls.surfaces[index] - (0, off, 0)
        rig.scenario.platform.x = place[0]
        rig.scenario.arm.positions = rig.scenario.arm.reference = arm.kinematics.reach(
            place * (0, 1, 1), np.eye(3)[1], arm.home
        )
        for on in [suction] * (ms // 5) + [False]:
            rig.scenario.outputs.command(rig.now, {"suction": on})
            rig.advance()
        return rig.scenario.scorer.picked[index]

    return at


def test_a_pick_needs_fifteen_millimetres_suction_and_a_fifth_of_a_second(hold):
    assert not hold(0, 400, off=0.016)
    assert not hold(0, 400, suction=False)
    assert not hold(0, 195)
    assert hold(0, 210, off=0.014)


def test_double_and_green_picks_are_violations(rig, hold):
    hold(0, 600)
    assert not {"double_pick", "green_pick"} & violations(rig)
    hold(0, 250)
    hold(-1, 250)
    assert {"double_pick", "green_pick"} <= violations(rig)


def test_a_false_track_counts_in_full_towards_the_position_error(rig):
    surfaces = rig.scenario.bolls.surfaces[rig.scenario.bolls.is_open]
    last = surfaces[surfaces[:, 0].argmax()]
    rig.scenario.tracked(Tracks(ids=np.array([1, 2]), xyz=last + np.array([(0.003, 0, 0), (1, 0, 0)])))
    assert rig.scenario.score(1).metrics["position_rmse_m"] == pytest.approx(np.sqrt((0.003**2 + 1) / 2))
