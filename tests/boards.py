"""A ChArUco board as MuJoCo renders it, for an arm whose poses come from yourdfpy."""

from contextlib import closing

import cv2
import numpy as np
import yourdfpy

from fod_ros import Camera
from fod_ros.core import resources
from fod_ros.core.transforms import from_rpy, invert
from fod_ros.sim.mujoco_world import MujocoWorld
from fod_ros.sim.scene import Scene, Shape, grid_mesh, two_sided

CAMERA = Camera.ideal(640, 480, np.radians(69))
JOINTS = ["pan", "shoulder", "elbow", "wrist"]
HOME = np.array([0, 1.6, -2.35, 0.75])
# Centimetres and degrees from where the shipped configuration has it.
DISPLACED = from_rpy((0.405, 0.117, 0.661), (-1.53, 0.03, 0.05))
ON_THE_HAND = from_rpy((0.02, -0.04, -0.03), (0.1, -0.05, 1.5))
_ARM = yourdfpy.URDF.load(str(resources.find("cotton_picker", "urdf", ".urdf")), load_meshes=False)


def hand_pose(posture):
    _ARM.update_cfg(dict(zip(JOINTS, posture, strict=True)))
    return _ARM.get_transform("nozzle", "base_link")


def postures(count, reach=(0.35, 0.12, 0.12, 0.35)):
    return HOME + np.random.default_rng(0).uniform(-1, 1, (count, 4)) * reach


def views(hands, carrier):
    """The board is 0.3 m before the camera when the arm is at home."""
    ahead, home = from_rpy((0, 0, 0.3), (0, 0, 0)), hand_pose(HOME)
    if carrier == "arm":
        seen = [invert(hand @ ON_THE_HAND) @ home @ ON_THE_HAND @ ahead for hand in hands]
    else:
        seen = [invert(DISPLACED) @ hand @ invert(home) @ DISPLACED @ ahead for hand in hands]
    drawn = cv2.aruco.CharucoBoard((7, 5), 0.025, 0.01875, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    texture = cv2.cvtColor(drawn.generateImage((1024, 768), marginSize=64), cv2.COLOR_GRAY2RGB)
    sheet = np.array([[(x, y, 0) for x in (-0.1, 0.1)] for y in (-0.075, 0.075)])
    board = Shape("board", *two_sided(*grid_mesh(sheet)), (1, 1, 1), "board")
    # Drawn at thrice the size, as a lens blurs edges and the renderer does not.
    fine, robot = Camera.ideal(1920, 1440, np.radians(69)), '<robot name="r"><link name="base"/></robot>'
    scene = Scene([board], {"board": texture}, (0.4, 0.4, 0.4), np.array([0, 0, 1.0]), 0, 0.9, robot, fine, np.eye(4))
    with closing(MujocoWorld(scene)) as world:
        for number, pose in enumerate(seen):
            world.place_robot(invert(pose), {})
            image = cv2.resize(world.look().colour, (640, 480), interpolation=cv2.INTER_AREA)
            yield (image + np.random.default_rng(number).normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)


def error(found, truth):
    """Millimetres and degrees."""
    difference = invert(truth) @ found
    return 1000 * np.linalg.norm(difference[:3, 3]), np.degrees(np.linalg.norm(cv2.Rodrigues(difference[:3, :3])[0]))
