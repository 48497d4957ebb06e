"""The shipped suite fails when a mistake is planted in a copy of the source."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The file, the sound code, the mistake, the scenario that must catch it, and what it must say.
PLANTED = {
    "a flipped axis in the camera transform": (
        "perception/localiser.py",
        "config.camera.mount.pose)",
        "config.camera.mount.pose * (1, -1, 1, 1))",
        "brisk_pass",
        "position_rmse_m is",
    ),
    "depth read in the wrong unit": ("perception/depth.py", "0.001", "0.0001", "brisk_pass", "position_rmse_m"),
    "50 ms of latency left uncompensated": (
        "perception/localiser.py",
        "found.frame_id, found.stamp)",
        "found.frame_id, found.stamp + 50_000_000)",
        "brisk_pass",
        "position_rmse_m is",
    ),
    "a keep-out ignored": ("motion/arm.py", "config.keep_out", "config.keep_out[:-1]", "low_ceiling", "keep_out"),
    "the stale-camera stop removed": (
        "core/config.py",
        '"tracks": self.image_timeout',
        '"tracks": 1e6',
        "camera_lost",
        "should have stopped",
    ),
}


@pytest.mark.parametrize("mistake", PLANTED)
def test_the_suite_catches(fod, tmp_path, mistake):
    file, sound, planted, scenario, complaint = PLANTED[mistake]
    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "fod_ros", copy / "fod_ros", ignore=shutil.ignore_patterns("*.so"))
    for name in ("config", "models", "msg", "urdf", "package.xml"):
        (copy / name).symlink_to(ROOT / name)
    source = (copy / "fod_ros" / file).read_text()
    assert source.count(sound) == 1
    (copy / "fod_ros" / file).write_text(source.replace(sound, planted))
    case = ROOT / "scenarios" / "cotton_picker" / f"{scenario}.yaml"
    (run,) = fod("sim", case, status=1, env=os.environ | {"PYTHONPATH": str(copy)})["runs"]
    assert complaint in " ".join(run["misses"])
