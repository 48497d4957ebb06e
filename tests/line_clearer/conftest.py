import json

import pytest

from fod_ros.cells import find_cell
from fod_ros.core import resources
from fod_ros.sim.lockstep import Lockstep


@pytest.fixture(scope="session")
def clearer():
    return find_cell("line_clearer")


@pytest.fixture(scope="session")
def one_kite():
    """A configuration: a 12 m span, a kite at 4 m, noisy truth, and an operator who approves at once."""
    return str(resources.share() / "scenarios" / "line_clearer" / "one_kite.yaml")


@pytest.fixture
def simulate(clearer, one_kite):
    """Makes simulations from that configuration, with changes such as sim__span__wind=0."""
    made = []

    def make(faults=(), seed=0, **changes):
        assignments = [f"{key.replace('__', '.')}={json.dumps(value)}" for key, value in changes.items()]
        made.append(Lockstep(clearer, clearer.configure(one_kite, assignments), seed, faults=faults))
        return made[-1]

    yield make
    for simulation in made:
        simulation.close()
