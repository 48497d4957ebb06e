"""ONNX files exported by Ultralytics: recognising them, and preparing frames and reading boxes as their maker does."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
import onnx

from fod_ros.core.types import Array, Detections
from fod_ros.perception.letterbox import PAD_VALUE
from fod_ros.perception.suppression import suppress_by_class

DEFAULT_CONFIDENCE = 0.25
_MOST_BOXES = 300
# Ultralytics runs a dynamic export at this size, whatever size it was exported at.
_DYNAMIC_SIDE = 640
_LARGEST_SIDE = 4096


@dataclass(frozen=True)
class UltralyticsFormat:
    """`shape` is the input's height and width; a `flexible` model takes any multiple of `stride` within it.

    The output holds a column per candidate (`columns`), a row per candidate with its objectness, as from the YOLOv5
    repository (`rows`), or a row per box with no suppression left to do (`finished`).
    """

    classes: tuple[str, ...]
    shape: tuple[int, int]
    flexible: bool
    stride: int
    output: Literal["columns", "rows", "finished"]
    dtype: Any

    @classmethod
    def of(cls, model: onnx.ModelProto, metadata: Mapping[str, str]) -> "UltralyticsFormat":
        """Raises a ValueError that says how the file differs from an export of a YOLO detector."""
        if "names" not in metadata:
            raise ValueError("it has no class names in its metadata")
        if metadata.get("task", "detect") != "detect" or "RTDETR" in metadata.get("head", ""):
            raise ValueError(f"it is a {metadata.get('head', '')} model for the task '{metadata.get('task')}'")
        try:
            names, arguments = (ast.literal_eval(metadata.get(key, "{}")) for key in ("names", "args"))
            classes = tuple(str(names[number]) for number in range(len(names)))
            finished = metadata.get("end2end") == "True" or arguments.get("nms")
        except (ValueError, SyntaxError, LookupError, TypeError, AttributeError):
            raise ValueError("its metadata is damaged") from None
        inputs, outputs = ([_dimensions(each) for each in side] for side in (model.graph.input, model.graph.output))
        if [len(each) for each in (*inputs, *outputs)] != [4, 3] or inputs[0][0] > 1 or inputs[0][1] != 3:
            raise ValueError(f"its inputs are {inputs} and its outputs {outputs}, not one colour image and its boxes")
        flexible, (_, middle, last) = not all(inputs[0][2:]), outputs[0]
        height, width = (_DYNAMIC_SIDE,) * 2 if flexible else inputs[0][2:]
        output: Literal["columns", "rows", "finished"]
        if finished and last in (0, 6):
            output = "finished"
        elif "task" not in metadata and last in (0, 5 + len(classes)):
            output = "rows"
        elif middle in (0, 4 + len(classes)):
            output = "columns"
        else:
            raise ValueError(f"its output, {outputs[0]}, does not fit its {len(classes)} classes")
        if not classes or max(height, width) > _LARGEST_SIDE:
            raise ValueError(f"it has no classes, or an input over {_LARGEST_SIDE} px")
        dtype = onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type)
        return cls(classes, (height, width), flexible, int(metadata.get("stride", 32)), output, dtype)

    def prepare(self, bgr: Array) -> tuple[Array, Array, Array]:
        extent, room = np.array(bgr.shape[1::-1]), np.array(self.shape[::-1])
        size = np.maximum((extent * (room / extent).min()).round().astype(int), 1)
        padding = (room - size) % self.stride if self.flexible else room - size
        (left, top), (right, bottom) = (padding // 2).tolist(), (padding - padding // 2).tolist()
        fitted = cv2.resize(bgr, size.tolist(), interpolation=cv2.INTER_LINEAR)
        padded = cv2.copyMakeBorder(fitted, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3)
        batch = np.divide(padded.transpose(2, 0, 1)[None, ::-1], 255, dtype=np.float32, order="C")
        origin, back = np.tile(((left, top), extent / size), 2).astype(np.float32)
        if self.output == "rows":
            # The YOLOv5 repository takes boxes back by the scale and the padding as they were before rounding.
            back[:] = (extent / room).max()
            origin[:] = np.tile(size + padding - extent / back[0], 2) / 2
        return batch.astype(self.dtype, copy=False), origin, back

    def boxes(self, output: Array, confidence: float, most: int) -> Detections:
        output, most = output.astype(np.float32, copy=False), min(most, _MOST_BOXES)
        if self.output == "finished":
            rows = output[output[:, 4] > confidence][:most]
            return Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int64))
        if self.output == "rows":
            rows = output[output[:, 4] > confidence]
            output = np.hstack((rows[:, :4], rows[:, 4:5] * rows[:, 5:])).T
        likely = output[:, output[4:].max(axis=0) > confidence]
        corners = np.vstack((likely[:2] - likely[2:4] / 2, likely[:2] + likely[2:4] / 2)).T
        candidates = Detections(corners, likely[4:].max(axis=0), likely[4:].argmax(axis=0))
        return suppress_by_class(candidates, 0.45 if self.output == "rows" else 0.7).only(slice(most))


def _dimensions(value: onnx.ValueInfoProto) -> list[int]:
    """0 stands for any size."""
    return [dimension.dim_value for dimension in value.type.tensor_type.shape.dim]
