"""All of a cell after its detector, fed from a bag: the objects that the nodes run, with no machine to command."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fod_ros.cells import Cell
from fod_ros.core.config import CellConfig
from fod_ros.core.types import Detections, Tracks
from fod_ros.perception.model_file import ModelInfo
from fod_ros.replay.stepping import Clocked, Emit, Retraced
from fod_ros.wire import incoming
from fod_ros.wire.cell_messages import STEPS, TARGETS, TRUE_TARGETS
from fod_ros.wire.localising import Localising

# A bag's topics may be further out of step than a live cell's.
_SLACK = 4
_FRAMES_HELD = 64


class OpenLoop:
    """`streams` names the bag's topic for each part. `problems` counts what could not be used, by its cause."""

    def __init__(
        self,
        cell: Cell,
        config: CellConfig,
        model: ModelInfo,
        streams: Mapping[str, str],
        problems: Counter[str],
        on_tracks: Callable[[Tracks], None],
        on_step: Emit,
    ) -> None:
        self._on_tracks = on_tracks
        # Nothing can move, so nothing bars arming.
        guard, machine = cell.guarded(config, model, simulated=True)
        self.wiring, localiser = cell.wiring(config, machine.joint_names), cell.localiser(config, model.classes)
        self._feedback = {channel.topic: channel for channel in self.wiring.feedback}
        topics, self.transforms = config.ros.topics.model_copy(update=streams), localiser.transforms
        self._stage = Localising(
            config, topics, localiser, self.wiring.feedback, self._tracked, lambda why: problems.update([why]), _SLACK
        )
        self.notes: list[str] = []
        self._stepper: Retraced | Clocked | None = None
        self._held: deque[tuple[Detections, tuple[int, int]]] | None = None
        self._used: deque[int] = deque(maxlen=_FRAMES_HELD)
        if lacking := [
            key for key, each in self._feedback.items() if each.name in machine.needs and key not in streams
        ]:
            self.notes.append(f"The controller was not run: the bag has no {' and no '.join(lacking)}.")
        elif STEPS in streams and TARGETS in streams:
            self._stepper, self._held = Retraced(guard, on_step), deque(maxlen=_FRAMES_HELD)
        else:
            self._stepper = Clocked(guard, on_step)
        if cell.has_example_mount(config) and TRUE_TARGETS not in streams and STEPS not in streams:
            self.notes.append("Positions rest on the example's camera.mount. Set yours, or null to use the bag's TF.")
        if config.camera.mount and not {"odometry", "fix"} & streams.keys():
            self.notes.append("With no odometry, the platform is taken to stand still.")
            self.transforms.add(config.frames.fixed, config.frames.base, np.eye(4))

    @property
    def differing_steps(self) -> int | None:
        """How many commands were not the recorded run's. None for a bag that does not record its steps."""
        return self._stepper.differing if self._stepper else None

    def add_boxes(self, found: Detections, size: tuple[int, int]) -> None:
        if self._held is None:
            self._stage.add_boxes(found, size)
        else:
            self._held.append((found, size))
            self._release()

    def hear(self, key: str, message: Any) -> None:
        if key in self._stage.needs:
            self._stage.hear(key, message)
        if key == TARGETS and self._held is not None:
            self._used.append(incoming.stamp_of(message))
            self._release()
        elif key == STEPS and isinstance(self._stepper, Retraced):
            self._stepper.add_step(incoming.step(message))
        elif self._stepper and key in self._feedback and (reading := self._feedback[key].read(message)) is not None:
            self._stepper.hear(reading)

    def finish(self) -> None:
        self._stage.finish()
        self.notes += self._stepper.finish() if self._stepper else []

    def _release(self) -> None:
        """A busy cell skips frames. Its recorded targets say which ones it used."""
        while self._held and self._used:
            stamp, wanted = self._held[0][0].stamp, self._used[0]
            if stamp == wanted:
                self._stage.add_boxes(*self._held[0])
            if stamp <= wanted:
                self._held.popleft()
            if stamp >= wanted:
                self._used.popleft()

    def _tracked(self, tracks: Tracks) -> None:
        self._on_tracks(tracks)
        if self._stepper:
            self._stepper.hear(tracks)
