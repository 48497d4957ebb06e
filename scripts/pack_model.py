"""Copies a trained model into models/, with its weights stored in half precision, which still run in single.

python scripts/pack_model.py RUN NAME
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from fod_ros.training.checkpoint import Checkpoint

MODELS = Path(__file__).resolve().parents[1] / "models"


def pack_weights(checkpoint: Checkpoint, name: str) -> None:
    """All that fod train --from needs. Biases and statistics are few, and stay exact."""
    average = {f"average/{key}": each for key, each in checkpoint.group("average").items()}
    tensors = {key: each.half() if each.ndim == 4 else each for key, each in average.items()}
    Checkpoint(checkpoint.run.model_copy(update={"data": ""}), tensors).save(MODELS / f"{name}.safetensors")


def pack_graph(source: Path, name: str) -> None:
    model = onnx.load(source)
    for weights in [each for each in model.graph.initializer if len(each.dims) == 4 and np.prod(each.dims) > 1000]:
        full, half = weights.name, f"{weights.name}.half"
        weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), half))
        model.graph.node.insert(0, helper.make_node("Cast", [half], [full], to=onnx.TensorProto.FLOAT))
    onnx.save(model, MODELS / f"{name}.onnx")


if __name__ == "__main__":
    run, name = Path(sys.argv[1]), sys.argv[2]
    pack_weights(Checkpoint.load(run), name)
    pack_graph(run / "model.onnx", name)
    shutil.copy(run / "model.int8.onnx", MODELS / f"{name}.int8.onnx")
