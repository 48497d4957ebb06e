import json
import subprocess
import sys
from pathlib import Path

import pytest

# Loaded after pyrealsense2, it crashes the process at exit.
import rclpy  # noqa: F401
from hypothesis import settings
from ros_bench import bench, ros  # noqa: F401

from fod_ros import Detector
from fod_ros.cells import find_cell

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "ros" in item.fixturenames:
            item.add_marker(pytest.mark.alone)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data, which is not part of the project")
    return folder


@pytest.fixture(scope="session")
def cell():
    return find_cell("cotton_picker")


@pytest.fixture(scope="session")
def detector():
    return Detector("cotton")


@pytest.fixture(scope="session")
def renders(cell):
    """Images with their true boxes, from a denser row than any in the training renders."""
    return list(cell.renders(cell.configure(None, ["sim.row.bolls_per_metre=17", "platform.row_length=2"]), 6))


@pytest.fixture
def fod(tmp_path):
    """Runs the command in a scratch folder, and gives the JSON it prints."""

    def run(*arguments, status=0, **options):
        command = [Path(sys.executable).with_name("fod"), *map(str, arguments), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=1200, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)

    return run
