"""Files laid out as Ultralytics exports them. benchmarks/ultralytics_parity.py checks real ones against their maker."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from fod_ros import Detector, InputError

MODERN = {
    "task": "detect",
    "stride": "32",
    "imgsz": "[64, 64]",
    "names": "{0: 'coal', 1: '矸石'}",
    "args": "{'nms': False}",
}
CLASSIC = {"stride": "32", "names": MODERN["names"]}
# Centre, size and two scores. The second is the first again; the third is the same place in the other class.
CANDIDATES = np.array(
    [[32, 32, 16, 8, 0.9, 0], [32.5, 32, 16, 8, 0.8, 0], [32, 32, 16, 8, 0, 0.6], [9, 30, 4, 4, 0.2, 0]]
)
OUTPUTS = {
    "v8": (CANDIDATES.T, MODERN),
    "v5": (np.insert(CANDIDATES, 4, 1, axis=1), CLASSIC),
    "26": (np.array([[24, 28, 40, 36, 0.9, 0], [24, 28, 40, 36, 0.6, 1], [0] * 6]), MODERN | {"end2end": "True"}),
}


def export(path, output, metadata, shape=(1, 3, 64, 64)):
    """Gives `output` times the greatest value in the input's first channel, which is 1 for red."""
    constants = {"output": np.float32(output[None]), "zero": np.array(0)}
    nodes = [
        helper.make_node("Gather", ["images", "zero"], ["red"], axis=1),
        helper.make_node("ReduceMax", ["red"], ["peak"]),
        helper.make_node("Mul", ["output", "peak"], ["output0"]),
    ]
    ends = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)]
        for n, s in (("images", shape), ("output0", (1, *output.shape)))
    )
    graph = helper.make_graph(
        nodes, "g", *ends, [numpy_helper.from_array(value, name) for name, value in constants.items()]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime"])
@pytest.mark.parametrize("version", OUTPUTS)
def test_each_layout_gives_boxes_in_the_frames_pixels(tmp_path, version, runtime):
    detector = Detector(export(tmp_path / "best.onnx", *OUTPUTS[version]), runtime=runtime)
    # Shrunk tenfold to 64x32, with 16 rows of padding above.
    found = detector.detect(np.full((320, 640, 3), (0, 0, 255), np.uint8))
    assert found.boxes == pytest.approx(np.array([[240, 120, 400, 200]] * 2))
    assert found.scores == pytest.approx([0.9, 0.6])
    assert [detector.classes[each] for each in found.class_ids] == ["coal", "矸石"]
    assert len(detector.detect(np.zeros((64, 64, 3), np.uint8))) == 0


def test_a_dynamic_export_is_padded_only_to_its_stride(tmp_path):
    detector = Detector(export(tmp_path / "best.onnx", *OUTPUTS["v8"], shape=("batch", 3, "height", "width")))
    assert detector.detect(np.full((310, 640, 3), 255, np.uint8)).boxes[0] == pytest.approx([24, 23, 40, 31])


@pytest.mark.parametrize(
    ("metadata", "shape", "cause"),
    [
        ({}, (1, 3, 64, 64), "no class names"),
        (MODERN | {"task": "segment"}, (1, 3, 64, 64), "segment"),
        (MODERN | {"names": "{0: 'coal'}"}, (1, 3, 64, 64), "does not fit"),
        (MODERN | {"names": "open('x')"}, (1, 3, 64, 64), "damaged"),
        (MODERN, (8, 3, 64, 64), "not one colour image"),
    ],
)
def test_any_other_file_is_told_what_was_expected(tmp_path, metadata, shape, cause):
    with pytest.raises(InputError, match=f"{cause}.*Expected is"):
        Detector(export(tmp_path / "other.onnx", CANDIDATES.T, metadata, shape))
