"""The exported model: an ONNX file that describes itself, with an int8 twin beside it."""

from pathlib import Path
from typing import Literal

import onnx
from google.protobuf.message import DecodeError
from pydantic import BaseModel, Field, ValidationError

from fod_ros.core import resources
from fod_ros.core.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = "fod_ros"
INPUT_NAME = "image"
MAX_MODEL_BYTES = 2**31
Precision = Literal["int8", "float"]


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


def twin(path: Path, precision: Precision) -> Path:
    stem = path.name.removesuffix(".onnx").removesuffix(".int8")
    return path.with_name(f"{stem}.int8.onnx" if precision == "int8" else f"{stem}.onnx")


def read_info(path: Path) -> ModelInfo:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path} is larger than ONNX's limit of 2 GB. Is it the right file?")
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except (DecodeError, OSError):
        raise InputError(f"{path} is not a readable ONNX file. Copy it again, or make one with fod export.") from None
    text = next((entry.value for entry in model.metadata_props if entry.key == METADATA_KEY), "")
    try:
        if _Versioned.model_validate_json(text).format_version > FORMAT_VERSION:
            raise InputError(f"{path} was exported by a newer fod_ros. Upgrade to run it.")
        return ModelInfo.model_validate_json(text)
    except ValidationError:
        raise InputError(f"{path} is not a fod_ros model: it lacks our metadata. Make one with fod export.") from None


def choose_file(model: str | Path, wanted: Precision) -> tuple[Path, ModelInfo]:
    """The named file, or its twin if that has the wanted precision and the same weights."""
    path = resources.find(model, "models", ".onnx")
    info, other = read_info(path), twin(path, wanted)
    if info.precision != wanted and other.is_file():
        other_info = read_info(other)
        if other_info.weights_id == info.weights_id:
            return other, other_info
    return path, info
