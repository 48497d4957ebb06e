"""The real nodes, with a person for the operator."""

import cv2

from fod_ros import msg
from fod_ros.journal.store import read_journal
from fod_ros.nodes.graph import Graph
from fod_ros.srv import Approve

WORLD = "/sim/simulator"


def test_nothing_is_cut_until_a_person_approves_that_request(bench, fod, one_kite, tmp_path):
    changes = "sim.perception=camera", "sim.operator.answers=false", "approval.patience=600"
    outputs = bench.listen(msg.DigitalIO, "/sim/io/outputs")
    bench.start(Graph("line_clearer", one_kite, changes))
    bench.until(lambda: bench.value("/sim/controller", "approval_requested"))
    request = fod("approve")["request"]
    assert request["class"] == "kite"
    assert abs(request["place_m"] - 4) < 0.1
    assert cv2.imread(str(tmp_path / request["photo"])).shape == (288, 384, 3)

    def answer(code, name="A. Person"):
        return bench.call(Approve, "/sim/approve", code=code, approved=True, operator_name=name)

    assert "not the open request's code" in answer(request["code"] + 1).message
    assert "operator's name" in answer(request["code"], " ").message
    assert not any(dict(zip(each.names, each.values, strict=True))["cutter"] for each in outputs)
    assert fod("approve", request["code"], "--operator", "A. Person")["success"]
    assert not answer(request["code"]).success

    bench.until(lambda: bench.value("/sim/controller", "object_removed"))
    assert (bench.value(WORLD, "cleared_objects"), bench.value(WORLD, "violations")) == ("1", "0")
    (given,) = read_journal(next(tmp_path.rglob("*.sqlite")), ["approval_given"])
    assert given.data["operator"] == "A. Person"
