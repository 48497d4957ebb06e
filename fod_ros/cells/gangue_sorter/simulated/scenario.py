"""The simulated sorter: a loaded belt, the software PLC behind the real host code, and a bank of gates."""

from dataclasses import replace
from typing import Any

import numpy as np

from fod_ros.cells.gangue_sorter.config import SORTING, SorterConfig
from fod_ros.cells.gangue_sorter.description import FLAP_SWING, flap_joint
from fod_ros.cells.gangue_sorter.simulated.bank import Bank
from fod_ros.cells.gangue_sorter.simulated.config import SorterSimConfig
from fod_ros.cells.gangue_sorter.simulated.conveyor import BELT, FLIGHT, Conveyor, lump_name
from fod_ros.cells.gangue_sorter.simulated.drive import Drive
from fod_ros.cells.gangue_sorter.simulated.feed import CLASSES
from fod_ros.cells.gangue_sorter.simulated.scorer import Scorer
from fod_ros.core.errors import InputError
from fod_ros.core.events import Event
from fod_ros.core.machine import Reading
from fod_ros.core.types import SECOND, Frame, Tracks, Truth
from fod_ros.drivers.plc.host import Host
from fod_ros.drivers.plc.registers import Flag
from fod_ros.drivers.plc.software import SoftwarePlc
from fod_ros.perception.model_file import choose_file
from fod_ros.perception.views import PlaneView
from fod_ros.sim.faults import START
from fod_ros.sim.noisy_truth import Glimpse
from fod_ros.sim.rig import FEEDBACK_PERIOD
from fod_ros.sim.scenario import Scenario, Score
from fod_ros.sim.world import Physics, World

_RUN_OUT = 0.8
# No output may be on this long after the cell last said that it was sorting, in s.
_OFF_WITHIN = 0.2
# Under physics, a lump that has fallen this far is on one side of a splitter, which is this far past the gates.
_FALL, _SPLITTER = 0.35, 0.08
_CLOSED, _DRIVEN = int(Flag.STOP_CIRCUIT_CLOSED), int(Flag.DRIVE_RUNNING)


class SorterScenario(Scenario):
    config: SorterSimConfig
    stopping_time = 0.04

    def __init__(self, config: SorterConfig, seed: int, has_physics: bool = False) -> None:
        sim = self.config = config.sim
        self._sorter, self._scale, random = config, config.belt.metres_per_count, np.random.default_rng((seed, 4))
        self.conveyor = Conveyor(config, seed, drawn=sim.perception == "camera")
        self.scene, self.feed = self.conveyor.with_physics() if has_physics else self.conveyor.scene, self.conveyor.feed
        self._length = max(config.gates.distance) + _RUN_OUT - float(self.feed.low[:, 0].min())
        self.drive = Drive(sim.drive, self._length, random)
        self.time_limit = self.drive.duration + 0.2
        self.bank = Bank(config.gates, sim.plc.delay_error_ms / 1000, self.drive, random)
        # The encoder starts just short of its wrap, so that every run crosses it with pulses in the queue.
        self._count = self._first_count = -round(random.uniform(1.5, 3) / self._scale)
        timing = sim.plc.scan_ms / 1000, sim.plc.jitter_ms / 1000, sim.plc.drift_ppm / 1e6
        self.plc = SoftwarePlc(self._wiring, *timing, seed)
        # Under ROS the plc node takes its place.
        self.host: Host | None = Host(self.plc, lambda: self._now, config.gate_table, self._scale, 1.0, True)
        classes = choose_file(config.detector.model, "float").info.classes
        if sim.perception == "truth" and not set(CLASSES) <= set(classes):
            raise InputError(f"With sim.perception: truth, the model must have the classes {' and '.join(CLASSES)}.")
        self._class_ids = np.array([classes.index(name) if name in classes else -2 for name in CLASSES])
        self._scorer = Scorer(self.feed, self.bank, self._first_count * self._scale, self._class_ids)
        self._now, self._sorting_at, self._stopped_at, self._unbidden = START, -np.inf, np.inf, 0
        self._encoder_works, self._circuit = True, _CLOSED
        self._flaps = np.zeros(config.gates.count * (config.gates.kind == "flaps"))
        self._fell = np.full(len(self.feed), np.nan)
        # Physics has no air, so nozzles are always judged by what they cover.
        self._falls_count = has_physics and config.gates.kind == "flaps"

    def obey(self, now: int, name: str, command: Any) -> None:
        if name == "pulses" and self.host:
            self.host.send(command)
        elif name == "outputs" and command.get(SORTING):
            self._sorting_at = self._time
            self.drive.started_at = min(self.drive.started_at, self._time)

    def advance(self, now: int, seconds: float, world: World) -> None:
        self._now, faults, program, bank = now, self.faults, self.plc.program, self.bank
        self._encoder_works, self._circuit = not faults.is_frozen("encoder"), _CLOSED * (not faults.stop_is_pressed)
        was_running = program.is_running
        for time, (gate, is_on, start) in self.plc.run_until(self._time):
            if is_on:
                meant_for = np.nan if start is None else (start - self._first_count) * self._scale
                bank.turn_on(gate, time, meant_for, works=not faults.is_stuck("gates"))
            else:
                bank.turn_off(gate, time, was_cut=not program.is_running)
        if was_running or bank.on:
            self._stopped_at = np.inf if program.is_running or bank.on else self._time
        is_bidden = self._time - self._sorting_at <= max(_OFF_WITHIN, self._sorter.plc.watchdog + 0.05)
        self._unbidden += bool(bank.on) and (self._sorter.sorter.dry_run or not is_bidden)
        if len(self._flaps):
            out = np.isin(np.arange(len(self._flaps)), [gate for gate, blast in bank.on.items() if blast.works])
            swing = np.where(out, FLAP_SWING, -FLAP_SWING) * seconds / np.maximum(bank.open_delays, seconds)
            self._flaps = (self._flaps + swing).clip(0, FLAP_SWING)
        if world.physics:
            self._step_physics(world.physics, world, seconds)

    def feedback(self, now: int, random: np.random.Generator) -> list[Reading]:
        return self.host.poll() if self.host else []

    def pose_for_picture(self, now: int, world: World) -> None:
        self.conveyor.show(world, self._exposed)
        if not world.physics:
            world.place_robot(np.eye(4), self._flap_angles)

    def develop(self, exact: Frame) -> Frame:
        colour, feed = self.conveyor.develop(exact.colour, self.drive.at(self._time)[1]), self.feed
        rows = np.flatnonzero(np.isnan(self._scorer.greys) & (np.abs(feed.xy[:, 0] + self._exposed) < 0.1))
        middles = feed.poses(rows, self._exposed)[:, :3, 3]
        inner = 0.25 * (feed.high - feed.low)[rows, :, None] * (-1, 1)
        corners = self.conveyor.pixels(middles[:, None] + np.pad(inner, ((0, 0), (0, 1), (0, 0))).transpose(0, 2, 1))
        for row, ((left, top), (right, bottom)) in zip(rows, np.sort(corners, axis=1).clip(0).astype(int), strict=True):
            patch = colour[top : bottom + 1, left : right + 1]
            self._scorer.greys[row] = patch.mean() if patch.size else np.nan
        return replace(exact, colour=colour)

    def truth(self, exact: Frame) -> Truth:
        feed, travel = self.feed, self._exposed
        rows = feed.between(-1 - travel, max(self._sorter.gates.distance) + 0.1 - travel)
        middles = (feed.low + feed.high)[rows] / 2 - (self._first_count * self._scale, 0)
        xyz, size = np.column_stack((middles, feed.poses(rows, 0)[:, 2, 3])), (feed.high - feed.low)[rows].max(axis=1)
        seen = np.full(len(rows), exact.stamp)
        objects = Tracks(exact.stamp, self._sorter.frames.fixed, rows, feed.class_ids[rows], xyz, 0 * size, size, seen)
        return Truth(CLASSES, replace(self.conveyor.labels(travel), stamp=exact.stamp), objects, exact.colour)

    def glimpse(self, now: int, random: np.random.Generator) -> Glimpse:
        """The boxes from which the localiser gets back the true footprints, but for sim.optics.box_noise."""
        feed, travel = self.feed, self._exposed
        rows = feed.between(-0.6 - travel, 0.6 - travel)
        corners = np.stack((feed.low[rows], feed.high[rows]), axis=1) + np.array((travel, 0))
        corners += random.normal(0, self.config.optics.box_noise, corners.shape)
        heights = np.diff(corners, axis=1).mean(axis=2, keepdims=True) * self._sorter.sorter.height_ratio / 2
        found = self.conveyor.boxes_round(np.dstack((corners, heights.repeat(2, axis=1))), rows)
        # A few random pixels, which differ from frame to frame as a live camera's do.
        view = PlaneView(random.integers(0, 256, (128, 128), np.uint8), self.scene.camera, self.scene.camera_pose)
        return Glimpse(now, replace(found, class_ids=self._class_ids[found.class_ids]), view)

    def tracked(self, tracks: Tracks) -> None:
        self._scorer.tracked(tracks)

    def noted(self, event: Event) -> None:
        if event.name == "lump":
            self._scorer.decided(event.data)

    def is_safe(self, now: int) -> bool:
        return not self.bank.on

    def progress(self) -> float:
        return min(1.0, float(self.drive.at(self._time)[0] / self._length))

    def score(self, seconds: float) -> Score:
        fell = self._fell if self._falls_count else None
        score = self._scorer.score(self._time, self.drive.at(seconds)[0], self.plc.program.late, fell)
        onset = min(((each - START) / SECOND for each in self.faults.onsets), default=np.inf)
        metrics = {
            "tonnes_per_hour": float(self.feed.masses.sum() * 3.6 / self.config.feed.seconds),
            "outputs_off_s": self._stopped_at - onset if onset <= self._stopped_at < np.inf else None,
            "seconds": seconds,
        }
        violations = {**score.violations, "fired_unbidden": self._unbidden}
        return replace(score, metrics={**score.metrics, **metrics}, violations=violations)

    @property
    def _time(self) -> float:
        return (self._now - START) / SECOND

    @property
    def _exposed(self) -> float:
        """The belt's travel in a picture that is stamped now."""
        return self.drive.at(self._time - self.config.optics.stamp_delay_ms / 1000)[0]

    @property
    def _flap_angles(self) -> dict[str, float]:
        return {flap_joint(gate): angle for gate, angle in enumerate(self._flaps.tolist())}

    def _wiring(self, time: float) -> tuple[int, int]:
        travel, _, is_driven = self.drive.at(time)
        if self._encoder_works:
            self._count = self._first_count + int(travel / self._scale)
        return self._count, self._circuit | _DRIVEN * is_driven

    def _step_physics(self, physics: Physics, world: World, seconds: float) -> None:
        travel, speed, _ = self.drive.at(self._time - seconds / 2)
        physics.step(seconds, self._flap_angles, {BELT: speed})
        rows = np.flatnonzero(np.isnan(self._fell) & (self.feed.xy[:, 0] + travel > self.conveyor.end))
        if self._now % FEEDBACK_PERIOD or not len(rows):
            return
        names = [lump_name(stone) for stone in self.feed.stone_ids[rows]]
        for row, name, (x, _, z) in zip(rows, names, physics.body_poses(names)[:, :3, 3], strict=True):
            if z < -_FALL:
                self._fell[row] = x < self.conveyor.end + FLIGHT + _SPLITTER
                world.remove(name)
