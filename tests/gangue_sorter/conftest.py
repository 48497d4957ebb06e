import pytest

from fod_ros.cells import find_cell
from fod_ros.sim.faults import Fault
from fod_ros.sim.lockstep import Lockstep


@pytest.fixture(scope="session")
def sorter():
    return find_cell("gangue_sorter")


@pytest.fixture
def lockstep(sorter):
    """Makes a short simulation with no pictures, from key=value changes and faults."""
    made = []

    def make(*changes, faults=(), seed=0, file=None):
        config = sorter.configure(file, ["sim.perception=truth", "sim.feed.seconds=2", *changes])
        made.append(Lockstep(sorter, config, seed, faults=[Fault(**each) for each in faults]))
        return made[-1]

    yield make
    for each in made:
        each.close()
