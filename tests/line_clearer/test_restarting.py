import json
from contextlib import closing

from std_srvs.srv import Trigger

from fod_ros.cells import find_cell
from fod_ros.core.events import Event
from fod_ros.journal.store import Journal
from fod_ros.nodes.graph import Graph


def test_after_a_patrol_that_never_came_home_the_place_must_be_confirmed(bench, tmp_path):
    with closing(Journal(tmp_path / "line_clearer.sqlite", find_cell("line_clearer").name)) as journal:
        for name in ("patrol_started", "patrol_finished", "patrol_started"):
            journal.record(Event(name, 1))
    bench.start(Graph("line_clearer", assignments=(f"journal.folder={tmp_path}",), sim=False), "controller")
    refused = bench.call(Trigger, "/arm")
    assert not refused.success
    assert "may be out on the span" in json.loads(refused.message)["problem"]
    assert "may be out" not in json.loads(bench.call(Trigger, "/reset").message)["problem"]
