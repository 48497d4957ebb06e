"""The libraries that run a network: OpenVINO on x86 CPUs, ONNX Runtime everywhere else."""

import platform
from pathlib import Path
from typing import Any, Protocol

from fod_ros.core.errors import InputError, choices
from fod_ros.core.types import Array

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}
_FIXED_SHAPES = 3
_REPEATS_BEFORE_FIXING = 20


class Runtime(Protocol):
    name: str

    def prepare(self, batch: Array) -> None:
        """Does now whatever would delay the first batches of this shape."""

    def run(self, batch: Array) -> Array:
        """The result is valid until the next call."""


class OpenVino:
    """A network compiled for one shape is a sixth faster, but compiling costs a hundred frames.

    So a stream of frames gets its own, and photos of assorted shapes share a flexible one.
    """

    name = "openvino"

    def __init__(self, path: Path, threads: int) -> None:
        import openvino

        self._core = openvino.Core()
        self._path = path
        self._settings = {
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "PERFORMANCE_HINT": "LATENCY",
            # Pinned, two detectors would fight over the first core.
            "ENABLE_CPU_PINNING": False,
        }
        self._flexible: Any = None
        self._fixed: dict[tuple[int, ...], Any] = {}
        self._last_shape: tuple[int, ...] = ()
        self._repeats = 0

    def prepare(self, batch: Array) -> None:
        if batch.shape not in self._fixed:
            if len(self._fixed) == _FIXED_SHAPES:
                del self._fixed[next(iter(self._fixed))]
            self._fixed[batch.shape] = self._compile(batch.shape)

    def run(self, batch: Array) -> Array:
        self._repeats = self._repeats + 1 if batch.shape == self._last_shape else 0
        self._last_shape = batch.shape
        if not self._fixed or self._repeats >= _REPEATS_BEFORE_FIXING:
            self.prepare(batch)
        request = self._fixed.get(batch.shape)
        if request is None:
            request = self._flexible = self._flexible or self._compile(None)
        result: Array = request.infer(batch, share_inputs=True, share_outputs=True)[0]
        return result

    def _compile(self, shape: tuple[int, ...] | None) -> Any:
        try:
            model = self._core.read_model(self._path)
            if shape:
                model.reshape(list(shape))
            return self._core.compile_model(model, "CPU", self._settings).create_infer_request()
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[-1]
            raise InputError(f"OpenVINO cannot load {self._path} ({reason}). Export the model again.") from None


class OnnxRuntime:
    name = "onnxruntime"

    def __init__(self, path: Path, threads: int, device: str) -> None:
        missing = InputError(
            f"ONNX Runtime cannot use the device '{device}'. "
            + (
                "Install it: pip install onnxruntime"
                if device == "cpu"
                else "Replace onnxruntime with onnxruntime-gpu and install NVIDIA's libraries for it, or use 'cpu'."
            )
        )
        try:
            import onnxruntime
        except ImportError:
            raise missing from None
        provider = _PROVIDERS[device]
        if provider not in onnxruntime.get_available_providers():
            raise missing
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        providers = [provider, _PROVIDERS["cuda"]] if device == "tensorrt" else [provider]
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers)
        except Exception as error:  # Its exceptions share no base class.
            raise InputError(f"ONNX Runtime cannot load {path} ({error}). Export the model again.") from None
        # A provider whose libraries fail to load is dropped, at start or later, with only a warning.
        self._session.disable_fallback()
        if provider not in self._session.get_providers():
            raise missing
        self._input = self._session.get_inputs()[0].name

    def prepare(self, batch: Array) -> None:
        self.run(batch)

    def run(self, batch: Array) -> Array:
        result: Array = self._session.run(None, {self._input: batch})[0]
        return result


def open_runtime(path: Path, device: str, threads: int, name: str | None) -> Runtime:
    if device not in _PROVIDERS:
        raise InputError(f"Unknown device '{device}'. {choices(device, _PROVIDERS)}")
    usable = (
        [OpenVino.name, OnnxRuntime.name] if device == "cpu" and platform.machine() == "x86_64" else [OnnxRuntime.name]
    )
    if name and name not in usable:
        raise InputError(f"The runtime '{name}' cannot run on this machine's {device}. {choices(name, usable)}")
    return OpenVino(path, threads) if (name or usable[0]) == OpenVino.name else OnnxRuntime(path, threads, device)
