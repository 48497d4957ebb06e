"""Model files: our own ONNX file, which describes itself and has an int8 twin beside it, or one of Ultralytics'."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from pydantic import BaseModel, Field, ValidationError

from fod_ros.core import resources
from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Detections
from fod_ros.perception.letterbox import letterbox
from fod_ros.perception.suppression import suppress
from fod_ros.perception.ultralytics_format import DEFAULT_CONFIDENCE, UltralyticsFormat

FORMAT_VERSION = 1
METADATA_KEY = "fod_ros"
INPUT_NAME = "image"
MAX_MODEL_BYTES = 2**31
Precision = Literal["int8", "float"]
_EXPECTED = (
    "Expected is an ONNX file from fod export, or a YOLOv5, v8, 11 or 26 detector as Ultralytics exports it, "
    "with a batch of 1: yolo export model=best.pt format=onnx"
)


class _Versioned(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION


class ModelInfo(_Versioned, frozen=True):
    """`weights_id` is the same in a float file and the int8 file made from it."""

    architecture: str
    classes: tuple[str, ...] = Field(min_length=1)
    input_size: int = Field(ge=32, le=4096)
    confidence: float = Field(gt=0, le=1)
    precision: Precision
    weights_id: str
    simulated_only: bool
    provenance: dict[str, object]


class Format(Protocol):
    """What a network takes and gives."""

    def prepare(self, bgr: Array) -> tuple[Array, Array, Array]:
        """The network's input; then what to subtract from its boxes, and multiply them by, to get the frame's."""

    def boxes(self, output: Array, confidence: float, most: int) -> Detections: ...


@dataclass(frozen=True)
class _OwnFormat:
    input_size: int

    def prepare(self, bgr: Array) -> tuple[Array, Array, Array]:
        fitted, back = letterbox(bgr, self.input_size)
        return fitted[None], np.zeros(4, np.float32), back

    def boxes(self, output: Array, confidence: float, most: int) -> Detections:
        return suppress(output, confidence, most)


class ModelFile(NamedTuple):
    path: Path
    info: ModelInfo
    format: Format


def twin(path: Path, precision: Precision) -> Path:
    stem = path.name.removesuffix(".onnx").removesuffix(".int8")
    return path.with_name(f"{stem}.int8.onnx" if precision == "int8" else f"{stem}.onnx")


def read_model(path: Path) -> ModelFile:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path} is larger than ONNX's limit of 2 GB. Is it the right file?")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except (DecodeError, OSError):
        raise InputError(f"{path} is not a readable ONNX file. {_EXPECTED}") from None
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if METADATA_KEY not in metadata:
        return _from_ultralytics(path, model, metadata)
    try:
        if _Versioned.model_validate_json(metadata[METADATA_KEY]).format_version > FORMAT_VERSION:
            raise InputError(f"{path} was exported by a newer fod_ros. Upgrade to run it.")
        info = ModelInfo.model_validate_json(metadata[METADATA_KEY])
    except ValidationError:
        raise InputError(f"{path} has damaged fod_ros metadata. Export it again.") from None
    return ModelFile(path, info, _OwnFormat(info.input_size))


def _from_ultralytics(path: Path, model: onnx.ModelProto, metadata: dict[str, str]) -> ModelFile:
    try:
        form = UltralyticsFormat.of(model, metadata)
    except ValueError as difference:
        raise InputError(f"{path} cannot be used: {difference}. {_EXPECTED}") from None
    info = ModelInfo(
        architecture="ultralytics",
        classes=form.classes,
        input_size=max(form.shape),
        confidence=DEFAULT_CONFIDENCE,
        precision="int8" if any(node.op_type == "DequantizeLinear" for node in model.graph.node) else "float",
        weights_id="",
        simulated_only=False,
        provenance={key: metadata[key] for key in ("description", "version", "license") if key in metadata},
    )
    return ModelFile(path, info, form)


def choose_file(model: str | Path, wanted: Precision) -> ModelFile:
    """The named file, or its twin if that has the wanted precision and the same weights."""
    named = read_model(resources.find(model, "models", ".onnx"))
    other = twin(named.path, wanted)
    if named.info.weights_id and named.info.precision != wanted and other.is_file():
        candidate = read_model(other)
        if candidate.info.weights_id == named.info.weights_id:
            return candidate
    return named
