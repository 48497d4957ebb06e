"""Gazebo builds a scene as MuJoCo does, moves it by its own physics, and never outlives a run."""

import os
import signal
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from fod_ros import Camera, InputError
from fod_ros.core.transforms import from_rpy
from fod_ros.sim.scene import Body, Scene, Shape, Solid, grid_mesh, looking_at, two_sided
from fod_ros.sim.world import open_world

pytestmark = pytest.mark.gazebo
WHEELS = [f"wheel{number}" for number in range(4)]
INERTIAL = '<inertial><mass value="2"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>'
CART = "".join(
    f"""<link name="{name}_link">{INERTIAL}<collision><geometry><sphere radius="0.1"/></geometry></collision></link>
    <joint name="{name}" type="continuous"><parent link="base"/><child link="{name}_link"/><axis xyz="0 1 0"/>
    <origin xyz="{x} {y} 0.1"/><limit effort="20" velocity="100"/></joint>"""
    for name, (x, y) in zip(WHEELS, ((-0.3, -0.2), (-0.3, 0.2), (0.3, -0.2), (0.3, 0.2)), strict=True)
)


def at(x, y, z):
    return from_rpy((x, y, z), (0, 0, 0))


def poster(name, x, half, glows=False):
    corners = np.array([[(x, y, z + 0.5) for y in (half, -half)] for z in (half, -half)])
    return Shape(name, *two_sided(*grid_mesh(corners)), (1, 1, 1), "quarters", glows)


@pytest.fixture(scope="module")
def scene():
    quarters = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (200, 200, 40)]], np.uint8)
    slab, cube = Solid("box", (3, 1, 0.1)), Solid("box", (0.1, 0.1, 0.1))
    return Scene(
        [poster("wall", 4, 0.8)],
        {"quarters": quarters.repeat(32, axis=0).repeat(32, axis=1)},
        (0.5, 0.7, 0.9),
        np.array((1, 0, -0.5)),
        0.4,
        0.6,
        f'<robot name="cart"><link name="base">{INERTIAL}</link>{CART}</robot>',
        Camera.ideal(160, 120, 1.0),
        looking_at((0.5, 0, 0.5), (9, 0, 0.5)),
        baseline=0.3,
        bodies=[
            Body("sign", [poster("face", 0, 0.2, glows=True)]),
            Body("belt", [], at(0, 5, 0.5), "belt", [slab], 100),
            Body("lump", [], None, "free", [cube]),
        ],
        solids=[Solid("box", (100, 100, 1), at(0, 0, -0.5))],
        base="free",
    )


@pytest.fixture(scope="module")
def gazebo(scene):
    with closing(open_world("gazebo", scene)) as world:
        yield world


def test_both_worlds_show_the_same_picture(scene, gazebo):
    with closing(open_world("mujoco", scene)) as mujoco:
        mujoco.place_robot(gazebo.base_pose(), {})
        for change in (lambda w: w.place(["sign"], at(2.5, 0.7, 0)[None]), lambda w: w.remove("wall")):
            frames = []
            for world in (mujoco, gazebo):
                change(world)
                frames.append(world.look())
            ours, theirs = frames
            assert (ours.depth < 5).mean() > 0.03
            assert np.mean(np.abs(ours.depth.clip(max=30) - theirs.depth) < 0.005) > 0.99
            for one, other in ((ours.colour, theirs.colour), (ours.right, theirs.right)):
                assert np.mean(np.abs(one.astype(int) - other).max(axis=2) < 30) > 0.96


def test_wheels_drive_a_cart_and_a_belt_carries_what_is_dropped_on_it(gazebo):
    def run(seconds, **speeds):
        for _ in range(round(seconds / 0.005)):
            gazebo.step(0.005, {}, speeds)

    speeds = dict.fromkeys(WHEELS, 5.0) | {"belt": 1.0}
    run(0.5, **speeds)
    gazebo.place(["lump"], at(0, 5, 0.7)[None])
    run(0.5, **speeds)
    cart, lump = gazebo.base_pose()[:3, 3], gazebo.body_poses(["lump"])[0, :3, 3]
    run(1.0, **speeds)
    assert gazebo.base_pose()[:3, 3] - cart == pytest.approx((0.5, 0, 0), abs=0.01)
    assert gazebo.body_poses(["lump"])[0, :3, 3] == pytest.approx((lump[0] + 1, 5, 0.6), abs=0.01)
    run(1.0, **speeds)
    assert gazebo.body_poses(["lump"])[0, 2, 3] < 0.1


@pytest.mark.acceptance
def test_thousands_of_pictures_between_steps_are_each_of_their_own_moment(scene):
    with closing(open_world("gazebo", replace(scene, camera=Camera.ideal(32, 24, 1.0)))) as world:
        for number in range(3000):
            world.step(0.005, {}, {})
            world.place(["sign"], at(x := 1.5 + number % 7 / 10, 0, 0)[None])
            assert world.look().depth[12, 16] == pytest.approx(x - 0.5, abs=0.01)


def test_a_crash_is_reported_at_once(scene):
    world = open_world("gazebo", scene, seen=False)
    os.kill(world._process.pid, signal.SIGSEGV)
    with pytest.raises(InputError, match="Gazebo has crashed"):
        for _ in range(1000):
            world.step(0.005, {}, {})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_an_interrupted_suite(tmp_path, number):
    (tmp_path / "long.yaml").write_text("{cell: cotton_picker, seeds: [1, 2], set: {sim.perception: truth}}")
    command = [Path(sys.executable).with_name("fod"), "sim", "long.yaml", "--world", "gazebo", "--jobs", "2"]
    (scratch := tmp_path / "scratch").mkdir()
    # A shell's background job inherits an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = psutil.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=heed)
    deadline = time.time() + 90
    while len([each for each in run.children(recursive=True) if "-I" in each.cmdline()]) < 2:
        assert time.time() < deadline and run.poll() is None
        time.sleep(0.1)
    family = [run, *run.children(recursive=True)]
    run.send_signal(number)
    while alive := [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]:
        assert time.time() < deadline, alive
        time.sleep(0.1)
    assert run.wait() != 0
    assert not list(scratch.glob("fod-gazebo-*"))
