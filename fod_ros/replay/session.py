"""One pass over a bag, with one model or one configuration of a cell."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fod_ros.cells import Cell
from fod_ros.core.config import CellConfig, DetectorOnlyConfig
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands
from fod_ros.core.types import SECOND, Array, Detections, Tracks
from fod_ros.datasets.metrics import FLOOR_CONFIDENCE, most_counted
from fod_ros.datasets.track_metrics import TrackScorer
from fod_ros.perception.detector import Detector
from fod_ros.perception.suppression import MAX_OBJECTS
from fod_ros.replay.bag import Bag
from fod_ros.replay.labels import read_labels
from fod_ros.replay.outputs import Outputs, Wanted
from fod_ros.replay.storage import Record
from fod_ros.replay.streams import find_streams, parts_of
from fod_ros.replay.watching import FrameLog
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import TRUE_DETECTIONS, TRUE_TARGETS
from fod_ros.wire.images import decode_colour

_TRUTHS_KEPT = 200
_CAUSES_SHOWN = 8
# A simulation's truth is scored on evenly spaced frames, so that memory does not grow with the bag.
_MOST_SCORED = 300


class Replay:
    def __init__(self, bag: Bag, config: DetectorOnlyConfig, cell: Cell | None, labels: Path | None) -> None:
        self._bag, self._config = bag, config
        parts = ["image", TRUE_DETECTIONS]
        if cell and isinstance(config, CellConfig):
            parts = parts_of(config.camera, cell.wiring(config, ()).feedback)
        self.streams = find_streams(bag, config.ros.topics, parts)
        self.detector = Detector(**config.detector.model_dump())
        self._labels = read_labels(labels, self.detector.classes) if labels else None
        self._truths: dict[str, deque[Any]] = {
            key: deque(maxlen=_TRUTHS_KEPT) for key in (TRUE_DETECTIONS, TRUE_TARGETS)
        }
        self.log, self._track_scorer = FrameLog(self.detector.confidence), TrackScorer()
        self.track_counts: list[tuple[float, int]] = []
        self.events: list[tuple[float, Event]] = []
        self._dropped: Counter[str] = Counter()
        self._track_ids: set[int] = set()
        self._number = self._steps = self._time = 0
        self._cell = None
        if cell and isinstance(config, CellConfig):
            from fod_ros.replay.open_loop import OpenLoop

            model = self.detector.info
            self._cell = OpenLoop(cell, config, model, self.streams, self._dropped, self._on_tracks, self._on_step)

    def run(self, wanted: Wanted, simulated: bool, report: Callable[[float], None]) -> dict[str, Any]:
        bag, keys = self._bag, {topic: key for key, topic in self.streams.items()}
        total, span = bag.counts[self.streams["image"]], (bag.end - bag.start) / SECOND
        rate, started = min(max((total - 1) / span, 1), 120) if span else 30, time.perf_counter()
        with Outputs(wanted, self.detector.classes, rate, simulated) as self._outputs:
            for recorded, key, message, image in bag.read_ahead(keys, partial(self._decoded, keys)):
                self._time = recorded
                self._number += key == "image"
                try:
                    self._hear(key, message, image)
                except InputError as problem:
                    self._dropped[str(problem)] += 1
                if key == "image":
                    report(self._number / total)
            if self._cell:
                self._cell.finish()
        seconds, frames = time.perf_counter() - started, len(self.log.counts)
        if not frames:
            raise InputError("\n".join((f"No image on {self.streams['image']} could be read.", *self._problems())))
        if self._labels and not self.log.true_counts:
            raise InputError(f"None of the labelled frames is on {self.streams['image']}. Are they from another bag?")
        return {
            "frames": frames,
            "detections": sum(self.log.counts),
            **self._of_the_cell(),
            "scored_frames": len(self.log.true_counts),
            "metrics": self.log.metrics() | (self._track_scorer.metrics() if TRUE_TARGETS in self.streams else {}),
            "frames_per_second": frames / seconds,
            "model": self.detector.path,
            "backend": self.detector.backend,
            "streams": self.streams,
            "problems": self._problems(),
        }

    @property
    def _seconds(self) -> float:
        return (self._time - self._bag.start) / SECOND

    def _decoded(self, keys: Mapping[str, str], record: Record) -> tuple[int, str, Any, Array | None]:
        """A message that cannot be decoded is replaced by the reason."""
        key = keys[record.topic]
        try:
            message = self._bag.decode(record)
            return record.time, key, message, decode_colour(message) if key == "image" else None
        except InputError as problem:
            return record.time, key, problem, None

    def _hear(self, key: str, message: Any, image: Array | None) -> None:
        if isinstance(message, InputError):
            raise message
        if key in self._truths:
            self._truths[key].append(message)
            return
        found = None if image is None else self._detect(message, image)
        if self._cell:
            self._cell.hear(key, message)
            if found:
                self._cell.add_boxes(*found)

    def _detect(self, message: Any, image: Array) -> tuple[Detections, tuple[int, int]]:
        stamp, number = incoming.time_of(message.header.stamp), self._number - 1
        truth, threshold = self._true_boxes(number, stamp, image), self.detector.confidence
        cuts = [(threshold, MAX_OBJECTS)]
        if truth is not None:
            cuts.append((min(threshold, FLOOR_CONFIDENCE), most_counted(truth)))
        found, *candidates = self.detector.detect_at(cuts, image, stamp, message.header.frame_id)
        if truth is not None:
            self.log.add_truth(number, self._seconds, image, candidates[0], truth)
        self.log.add(number, self._seconds, image, found)
        self._outputs.frame(number, self._time, image, found)
        return found, (image.shape[1], image.shape[0])

    def _true_boxes(self, number: int, stamp: int, image: Array) -> Detections | None:
        if self._labels:
            sample = self._labels.get((number, stamp))
            return sample.truth_in(image) if sample else None
        spacing = 1 + self._bag.counts[self.streams["image"]] // _MOST_SCORED
        if number % spacing or (message := self._truth_at(TRUE_DETECTIONS, stamp)) is None:
            return None
        truth, classes = incoming.detections(message), self.detector.classes
        if unknown := sorted(set(message.class_names) - set(classes)):
            self._dropped[f"The truth has the classes {unknown}, which the model lacks, so it was not scored."] += 1
            return None
        numbers = np.array([classes.index(name) for name in message.class_names], int)
        return Detections(truth.boxes, truth.scores, numbers.take(truth.class_ids, mode="clip"))

    def _truth_at(self, key: str, stamp: int) -> Any:
        return next(
            (each for each in reversed(self._truths[key]) if incoming.time_of(each.header.stamp) == stamp), None
        )

    def _on_tracks(self, tracks: Tracks) -> None:
        assert self._cell and isinstance(self._config, CellConfig)
        self.track_counts.append((self._seconds, len(tracks)))
        self._track_ids.update(tracks.ids.tolist())
        if truth := self._truth_at(TRUE_TARGETS, tracks.stamp):
            self._track_scorer.add(tracks, incoming.tracks(truth, self._config.frames))
        self._outputs.tracks(self._time, tracks, self._cell.transforms)

    def _on_step(self, now: int, commands: Commands, events: list[Event]) -> None:
        assert self._cell
        self._steps += 1
        self.events += [(self._seconds, event) for event in events]
        self._outputs.commands(self._time, now, commands, self._cell.wiring)

    def _of_the_cell(self) -> Mapping[str, Any]:
        if not self._cell:
            return {}
        return {
            "localised_frames": len(self.track_counts),
            "tracks": len(self._track_ids),
            "steps": self._steps,
            "differing_steps": self._cell.differing_steps,
            "events": dict(Counter(event.name for _, event in self.events)),
        }

    def _problems(self) -> list[str]:
        causes = [f"{count} x {cause}" for cause, count in self._dropped.most_common(_CAUSES_SHOWN)]
        if len(self._dropped) > _CAUSES_SHOWN:
            causes.append(f"In all, {self._dropped.total()} frames or messages could not be used.")
        if self._labels and (unmatched := len(self._labels) - len(self.log.true_counts)):
            causes.append(f"{unmatched} labelled frames were not found in the bag.")
        return [*self._bag.problems, *(self._cell.notes if self._cell else ()), *causes]
