"""A frame in, boxes out."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from fod_ros.core.errors import InputError
from fod_ros.core.types import Array, Detections
from fod_ros.perception.foliage import green_shares
from fod_ros.perception.letterbox import letterbox
from fod_ros.perception.model_file import Precision, choose_file
from fod_ros.perception.runtimes import open_runtime
from fod_ros.perception.suppression import MAX_OBJECTS

_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


class Detector:
    """Runs a shipped model, given its name, or an ONNX file from `fod export` or from Ultralytics.

    `confidence` defaults to the one stored in the model. `precision` defaults to int8 on a CPU and float on a
    GPU, where the model has that twin. A `device` that cannot be used is an error, never a fall-back. A box whose
    middle is greener than `max_green_share` is dropped. Given a `region` (left, top, right, bottom, as shares of the
    image), only that is searched, and it is not shrunk.
    """

    def __init__(
        self,
        model: str | Path = "cotton",
        confidence: float | None = None,
        threads: int = 1,
        device: str = "cpu",
        precision: Precision | None = None,
        runtime: str | None = None,
        max_green_share: float = 1.0,
        region: Sequence[float] | None = None,
    ) -> None:
        if confidence is not None and not 0 < confidence <= 1:
            raise InputError(f"The confidence must be above 0 and at most 1, not {confidence}.")
        if threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}.")
        self.path, self.info, self._format = choose_file(model, precision or ("int8" if device == "cpu" else "float"))
        if precision and self.info.precision != precision:
            raise InputError(f"{self.path} has no {precision} twin beside it. Copy both files that fod export wrote.")
        if region and not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
            raise InputError(f"A region is left, top, right and bottom, as shares from 0 to 1, not {list(region)}.")
        if region and self.info.architecture == "ultralytics":
            raise InputError(f"{self.path} has a fixed input size, so it cannot search a region. Set that to null.")
        self._region = region
        self.confidence = confidence or self.info.confidence
        self.device = device
        self._max_green_share = max_green_share
        self._runtime = open_runtime(self.path, device, threads, runtime)
        self._busy = Lock()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @property
    def backend(self) -> str:
        """What really runs the network, such as 'openvino cpu int8'."""
        return f"{self._runtime.name} {self.device} {self.info.precision}"

    def prepare(self, width: int, height: int) -> None:
        """Compiles for frames of this size now, so that the first of them is not late."""
        batch = self._prepared(np.zeros((height, width, 3), np.uint8))[0]
        with self._busy:
            self._runtime.prepare(batch)

    def detect(self, bgr: Array, stamp: int = 0, frame_id: str = "") -> Detections:
        """Takes 8-bit BGR, BGRA or grey of any size. Boxes are in that image's pixels."""
        return self.detect_at([(self.confidence, MAX_OBJECTS)], bgr, stamp, frame_id)[0]

    def detect_at(
        self, cuts: Sequence[tuple[float, int]], bgr: Array, stamp: int = 0, frame_id: str = ""
    ) -> list[Detections]:
        """The boxes for each least confidence and most boxes, from one run of the network."""
        bgr = _as_bgr(bgr)
        batch, origin, back = self._prepared(bgr)
        with self._busy:
            output = self._runtime.run(batch)[0]
            levels = [self._format.boxes(output, *cut) for cut in cuts]
        results, corner = [], np.array(bgr.shape[1::-1] * 2, np.float32)
        for found in levels:
            boxes = np.minimum(np.maximum((found.boxes - origin) * back, 0), corner)
            kept = (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])
            if self._max_green_share < 1:
                kept[kept] = green_shares(bgr, boxes[kept]) <= self._max_green_share
            results.append(Detections(boxes[kept], found.scores[kept], found.class_ids[kept], stamp, frame_id))
        return results

    def _prepared(self, bgr: Array) -> tuple[Array, Array, Array]:
        if not self._region:
            return self._format.prepare(bgr)
        corners = np.multiply(self._region, bgr.shape[1::-1] * 2)
        (left, top), (right, bottom) = np.floor(corners[:2]).astype(int), np.ceil(corners[2:]).astype(int)
        part, back = letterbox(bgr[top:bottom, left:right], max(right - left, bottom - top))
        return part[None], -np.array((left, top) * 2, np.float32), back


def _as_bgr(image: Array) -> Array:
    if not isinstance(image, np.ndarray):
        raise InputError(
            f"detect takes a NumPy image, not {type(image).__name__}. cv2.imread gives None for a bad path."
        )
    channels = {2: 1, 3: image.shape[-1] if image.ndim else 0}.get(image.ndim, 0)
    if image.dtype != np.uint8 or channels not in (1, 3, 4) or not image.size:
        raise InputError(
            f"detect takes a uint8 image, height x width x 3 in BGR order, not {image.dtype} {image.shape}."
        )
    return image if channels == 3 else cv2.cvtColor(image, _TO_BGR[channels])
