import boards
import cv2
import numpy as np
import pytest

from fod_ros import Camera
from fod_ros.calibration.board import Board
from fod_ros.core.machine import Joints
from fod_ros.replay.types import outgoing
from fod_ros.replay.writing import BagWriter

TICK = 10**8


def record(path, postures, carrier="fixed", backlash=0.0):
    """The arm holds each posture, then moves. While it moves, the camera's late frames show the posture before."""
    bag, now, random = BagWriter(path, ""), 10**9, np.random.default_rng(1)
    hands = [boards.hand_pose(posture + random.normal(0, backlash, 4)) for posture in postures]
    bag.write("eye/camera_info", outgoing.camera_info(boards.CAMERA, now, "lens"), now)
    for posture, image in zip(postures, boards.views(hands, carrier), strict=True):
        for offset in [0.0] * 10 + [0.1, 0.2, 0.3, 0.2]:
            now += TICK
            bag.write("joint_states", outgoing.joint_state(Joints(now, posture + offset), boards.JOINTS), now)
            bag.write("eye/image_raw", outgoing.image(image, now, "lens"), now)
    bag.close()
    return path


@pytest.mark.parametrize(
    ("carrier", "truth", "link"), [("fixed", boards.DISPLACED, None), ("arm", boards.ON_THE_HAND, "nozzle")]
)
def test_a_displaced_camera_is_recovered_and_its_configuration_written(fod, tmp_path, cell, carrier, truth, link):
    (tmp_path / "mine.yaml").write_text("platform: {row_length: 9}\n")
    bag = record(tmp_path / "bag", boards.postures(18), carrier)
    result = fod("calibrate", "hand-eye", "--bag", bag, "--camera", carrier, "--config", "mine.yaml")
    config = cell.configure(tmp_path / result["config"])
    millimetres, degrees = boards.error(config.camera.mount.pose, truth)
    assert millimetres < 2
    assert degrees < 0.2
    assert result["held_out_mm"] < 2
    assert (config.camera.frame, config.camera.link, config.platform.row_length) == ("lens", link, 9)
    assert config.camera.frame in cell.machine(config, ["cotton"]).description
    assert "overwritten" in fod("calibrate", "hand-eye", "--bag", bag, status=2)["error"]


@pytest.mark.parametrize(
    ("postures", "more", "cause"),
    [
        (boards.postures(12, (0, 0.15, 0.15, 0.35)), (), "cannot determine"),
        (boards.postures(4), (), "at least 6"),
        (boards.postures(12), ("--square", 0.027), "0.92"),
        (boards.postures(7), ("--dictionary", "6X6_50"), "not found"),
    ],
    ids=["one axis", "too few", "misprinted", "another board"],
)
def test_what_cannot_give_the_answer_is_refused(fod, tmp_path, postures, more, cause):
    assert cause in fod("calibrate", "hand-eye", "--bag", record(tmp_path / "bag", postures), *more, status=2)["error"]
    assert not (tmp_path / "calibrated.yaml").exists()


@pytest.mark.parametrize(("backlash", "carrier"), [(0.005, "fixed"), (0, "arm")], ids=["loose arm", "wrong carrier"])
def test_a_poor_fit_is_reported_and_not_written(fod, tmp_path, backlash, carrier):
    bag = record(tmp_path / "bag", boards.postures(18), backlash=backlash)
    result = fod("calibrate", "hand-eye", "--bag", bag, "--camera", carrier, status=1)
    assert result["held_out_mm"] > 2
    assert (result["config"], (tmp_path / "calibrated.yaml").exists()) == (None, False)


def test_the_drawn_board_is_the_one_that_is_looked_for(fod, tmp_path):
    assert fod("calibrate", "board", "--out", "board.png")["size_m"] == [0.2, 0.15]
    picture = cv2.resize(cv2.imread(str(tmp_path / "board.png")), (640, 480), interpolation=cv2.INTER_AREA)
    sighting = Board("7x5", 0.025, None, "4X4_50", False).find(picture, Camera.ideal(640, 480, 2 * np.arctan(0.25)))
    assert sighting.pose[2, 3] == pytest.approx(0.4, rel=0.002)
