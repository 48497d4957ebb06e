from contextlib import closing

import pytest

from fod_ros.cells import find_cell
from fod_ros.sim.lockstep import Lockstep


@pytest.fixture(scope="session")
def patrol():
    return find_cell("highway_patrol")


@pytest.fixture(scope="session")
def config(patrol):
    return patrol.configure()


@pytest.fixture(scope="session")
def simulate(patrol):
    """Gives the outcome and the simulation. `before` is shown the simulation first."""

    def run(*assignments, seed=1, faults=(), before=lambda simulation: None):
        with closing(Lockstep(patrol, patrol.configure(None, assignments), seed, faults=faults)) as simulation:
            before(simulation)
            return simulation.run(), simulation

    return run
