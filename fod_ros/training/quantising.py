"""int8 versions of an exported network."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

import nncf
import onnx
from nncf.quantization.advanced_parameters import QuantizationParameters
from nncf.quantization.range_estimator import RangeEstimatorParametersSet

from fod_ros.core.types import Array
from fod_ros.perception.model_file import INPUT_NAME

# Ranges that ignore rare extremes leave finer steps for everything else; but where objects are few, they are the
# extremes. The number is how many of the last convolutions stay in float.
_WAYS = (
    (RangeEstimatorParametersSet.MEAN_QUANTILE, 0),
    (RangeEstimatorParametersSet.MINMAX, 0),
    (RangeEstimatorParametersSet.MINMAX, 8),
)


def quantised(model: onnx.ModelProto, inputs: Sequence[Array]) -> Iterator[onnx.ModelProto]:
    """Each more cautious than the last."""
    nodes = model.graph.node
    convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    nncf.set_log_level(logging.ERROR)
    for ranges, spared in _WAYS:
        # The decoding is always spared: eight bits cannot hold a box's corner to a pixel.
        in_float = [node.name for node in nodes[convolutions[-spared] if spared else convolutions[-1] + 1 :]]
        with redirect_stdout(sys.stderr):
            result = nncf.quantize(
                onnx.load_model_from_string(model.SerializeToString()),
                nncf.Dataset([{INPUT_NAME: image} for image in inputs]),
                subset_size=len(inputs),
                preset=nncf.QuantizationPreset.MIXED,
                ignored_scope=nncf.Scope(names=in_float, validate=False),
                advanced_parameters=nncf.AdvancedQuantizationParameters(
                    # ONNX Runtime's integer kernels take only one scale for each activation.
                    activations_quantization_params=QuantizationParameters(per_channel=False),
                    activations_range_estimator_params=ranges,
                ),
            )
        yield result
