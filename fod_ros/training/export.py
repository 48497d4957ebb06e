"""From a checkpoint to self-contained float and int8 ONNX files, each checked against the trained network."""

import hashlib
import io
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from fod_ros import __version__
from fod_ros.core.files import write_atomically
from fod_ros.core.types import Array
from fod_ros.datasets.labelled import RENDERED_MARK, Dataset, Sample
from fod_ros.datasets.metrics import FLOOR_CONFIDENCE, Scores, evaluate
from fod_ros.perception.detector import Detector
from fod_ros.perception.letterbox import letterbox
from fod_ros.perception.model_file import INPUT_NAME, METADATA_KEY, ModelInfo, Precision, twin
from fod_ros.perception.photos import read_photo
from fod_ros.perception.runtimes import open_runtime
from fod_ros.training.checkpoint import Checkpoint
from fod_ros.training.network import Network
from fod_ros.training.quantising import quantised

MAX_INT8_LOSS = 0.02
_CALIBRATION_PHOTOS = 150
_PARITY_PHOTOS = 4
_MAX_SCORE_DIFFERENCE = 2e-3
_MAX_BOX_DIFFERENCE_PX = 0.5


@dataclass(frozen=True)
class Exported:
    """`files` lacks int8 when quantising cost more than MAX_INT8_LOSS of AP50."""

    files: dict[Precision, Path]
    scores: dict[Precision, Scores]
    confidence: float


class _Deployed(nn.Module):
    """Takes 1 x height x width x 3 uint8 BGR. Gives 1 x (4 + classes) x cells: corners, then scores."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> Tensor:
        return self.network.candidates(self.network(image.permute(0, 3, 1, 2).float()))


def export(checkpoint: Checkpoint, data: Dataset, path: Path, quantise: bool = True) -> Exported:
    run, training = checkpoint.run, data.splits["train"]
    network = _Deployed(checkpoint.network()).eval()
    chosen = np.random.default_rng(0).permutation(len(training))[: _CALIBRATION_PHOTOS if quantise else _PARITY_PHOTOS]
    inputs = [_network_input(training[index], run.recipe.input_size) for index in chosen]
    graph = _to_onnx(network, inputs[0])
    info = ModelInfo(
        architecture=run.recipe.arch,
        classes=run.classes,
        input_size=run.recipe.input_size,
        confidence=FLOOR_CONFIDENCE,
        precision="float",
        weights_id=hashlib.sha256(graph.SerializeToString()).hexdigest()[:16],
        simulated_only=all(sample.photo.name.startswith(RENDERED_MARK) for sample in training if len(sample.boxes)),
        provenance={
            "fod_ros": __version__,
            "training_photos": len({sample.photo for sample in training}),
            **run.model_dump(include={"recipe", "seed", "step", "earlier_steps"}),
        },
    )
    with tempfile.TemporaryDirectory() as folder:

        def scored(model: onnx.ModelProto, precision: Precision) -> Scores:
            trial = _write(model, info, precision, Path(folder, "trial.onnx"))
            return evaluate(Detector(trial, precision=precision).detect, data.splits["val"])

        models: dict[Precision, onnx.ModelProto] = {"float": graph}
        scores: dict[Precision, Scores] = {"float": scored(graph, "float")}
        _check_parity(network, Path(folder, "trial.onnx"), inputs[:_PARITY_PHOTOS])
        for model in quantised(graph, inputs) if quantise else ():
            scores["int8"] = scored(model, "int8")
            if scores["int8"].ap50 >= scores["float"].ap50 - MAX_INT8_LOSS:
                models["int8"] = model
                break
    confidence = round(scores["int8" if "int8" in models else "float"].best_confidence(), 3)
    info = info.model_copy(update={"confidence": confidence})
    files = {precision: _write(model, info, precision, path) for precision, model in models.items()}
    return Exported(files, scores, confidence)


def _network_input(sample: Sample, input_size: int) -> Array:
    return letterbox(read_photo(sample.photo), input_size)[0][None]


def _to_onnx(network: _Deployed, example: Array) -> onnx.ModelProto:
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.from_numpy(example),),
            stream,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=[INPUT_NAME],
            output_names=["candidates"],
            dynamic_axes={INPUT_NAME: {1: "height", 2: "width"}, "candidates": {2: "cells"}},
        )
    return onnx.load_model_from_string(stream.getvalue())


def _write(model: onnx.ModelProto, info: ModelInfo, precision: Precision, path: Path) -> Path:
    onnx.helper.set_model_props(
        model, {METADATA_KEY: info.model_copy(update={"precision": precision}).model_dump_json()}
    )
    write_atomically(twin(path, precision), model.SerializeToString())
    return twin(path, precision)


@torch.no_grad()
def _check_parity(network: _Deployed, path: Path, inputs: Sequence[Array]) -> None:
    runtime = open_runtime(path, "cpu", 1, None)
    for image in inputs:
        difference = np.abs(runtime.run(image) - network(torch.from_numpy(image)).numpy())[0]
        if difference[:4].max() > _MAX_BOX_DIFFERENCE_PX or difference[4:].max() > _MAX_SCORE_DIFFERENCE:
            raise RuntimeError(f"The exported network differs from the trained one by up to {difference.max():g}.")
