from contextlib import ExitStack, closing

import numpy as np
import pytest

from fod_ros.core.types import Frame, Tracks
from fod_ros.sim.lockstep import Lockstep

# The controller is given true positions, so the camera only has to keep time.
BLIND = ("sim.camera={width: 64, height: 64, rate: 10}", "sim.row.leaves_per_metre=0", "platform.row_length=0.6")


@pytest.fixture
def with_truth(cell):
    """A simulation whose controller is told where the bolls are. `bend` may change or drop each reading."""
    with ExitStack() as stack:

        def build(*assignments, seed=0, bend=lambda reading, simulation: reading, file=None):
            simulation = stack.enter_context(
                closing(Lockstep(cell, cell.configure(file, (*BLIND, *assignments)), seed))
            )
            bolls = simulation.rig.scenario.bolls
            ids = np.flatnonzero(bolls.is_open)

            def tracks(stamp):
                # Picked bolls stay in the list, as they do on a machine once the camera has passed them.
                columns = bolls.surfaces[ids], np.full(len(ids), 0.002), 2 * bolls.radii[ids], np.full(len(ids), stamp)
                return Tracks(stamp, "odom", ids, np.zeros_like(ids), *columns)

            def link(readings):
                bent = (bend(tracks(each.stamp) if isinstance(each, Frame) else each, simulation) for each in readings)
                return [reading for reading in bent if reading is not None]

            simulation.link = link
            return simulation

        yield build
