"""The simulated line clearer: a span, the robot on it, a hot wire that parts what it meets, and an operator."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer import config as io
from fod_ros.cells.line_clearer.config import CLASSES, LineConfig
from fod_ros.cells.line_clearer.readings import Approval, Battery, Line
from fod_ros.cells.line_clearer.simulated.glimpses import Glimpses
from fod_ros.cells.line_clearer.simulated.line import TIE, TrueLine
from fod_ros.cells.line_clearer.simulated.mechanism import Mechanism
from fod_ros.cells.line_clearer.simulated.operator import Operator
from fod_ros.cells.line_clearer.simulated.scenery import Scenery
from fod_ros.cells.line_clearer.simulated.scorer import Scorer
from fod_ros.cells.line_clearer.tool import Point, Tool
from fod_ros.core.events import Event
from fod_ros.core.machine import STOP_CIRCUIT_CLOSED, Inputs, Joints, Odometry, Reading
from fod_ros.core.types import SECOND, Array, Frame, Tracks, Truth
from fod_ros.sim.noisy_truth import Glimpse
from fod_ros.sim.rig import FEEDBACK_PERIOD
from fod_ros.sim.scenario import Scenario, Score
from fod_ros.sim.world import World

# The wire parts a tie that it touches for this long, in s, no farther than this below the conductor's axis, in m.
MELTING_TIME, _DEEPEST = 0.05, 0.1
_WIRE_HALF_LENGTH = 0.1
_HEARTBEAT, _GAUGE_PERIOD = SECOND // 5, SECOND // 2
_ROLL = 0.03
_IDENTITY = np.eye(4)


class LineScenario(Scenario):
    stopping_time = 2.0

    def __init__(self, config: LineConfig, seed: int) -> None:
        self.config, self._settings, self._tool = config.sim, config, Tool(config)
        self.joint_names, self.line = self._tool.arm.joint_names, TrueLine(config, seed)
        self.robot, self.operator = (
            Mechanism(config, self.line, self.joint_names, seed),
            Operator(config, self.line, seed),
        )
        self._scenery = Scenery(config, self.line, seed, seen=config.sim.perception == "camera")
        home, start = dict(zip(self.joint_names, config.arm.home, strict=True)), self.line.pose(self.robot.place)
        self.scene = replace(self._scenery.scene, joints=home, start=start)
        self.scorer = Scorer(config, self.line, self.robot, self._tool.stowed)
        self._glimpses = Glimpses(config, self.line, self.scene.camera, seed)
        waiting = len(self.line.things) * 3 * (config.approval.patience + 20)
        self.time_limit = 60 + 2 * config.span.length / config.drive.passing_speed + waiting
        self._blade, self._base = self._tool.stowed, start
        self._bumps = [each.ends for each in self.line.fittings]
        self._heat: dict[str, float] = {}
        self._is_frame_due = self._heartbeat = self._is_homeward = False
        self._seconds = 0.0

    def obey(self, now: int, name: str, command: Any) -> None:
        self.robot.obey(now, name, command)

    def advance(self, now: int, seconds: float, world: World) -> None:
        robot, posture, self._seconds = self.robot, self.robot.servo.positions, now / SECOND
        robot.advance(now, seconds, self.faults, world.physics)
        if robot.servo.positions is not posture:
            self._blade = self._tool.blade(robot.servo.positions)
        if robot.is_cutting:
            self._melt(self._blade, seconds)
        elif self._heat:
            self._heat = {}
        if robot.is_cutting or now % FEEDBACK_PERIOD == 0:
            self.scorer.watch(self._seconds, self._blade)

    def feedback(self, now: int, random: np.random.Generator) -> list[Reading]:
        robot, pose = self.robot, _IDENTITY.copy()
        pose[0, 3] = robot.odometer + random.normal(0, self.config.machine.odometry_noise)
        if now % _HEARTBEAT == 0 and not self.faults.is_lost("operator"):
            self._heartbeat = not self._heartbeat
        sensor = robot.place + self._settings.drive.sensor_at
        inputs = {
            STOP_CIRCUIT_CLOSED: True,
            io.BRAKE_ENGAGED: robot.is_braked,
            io.CUTTER_ON: robot.relay,
            io.FITTING_SENSED: any(start <= sensor <= end for start, end in self._bumps),
            io.HEARTBEAT: self._heartbeat,
        }
        readings: list[Reading] = [
            Odometry(now, pose, robot.wheel_speed),
            Inputs(now, inputs),
            Joints(now, robot.servo.positions),
        ]
        if now % _GAUGE_PERIOD == FEEDBACK_PERIOD:
            # In thousandths, and exactly as a BatteryState holds them.
            readings.append(Battery(now, float(np.float32(round(max(robot.joules / robot.capacity, 0), 3)))))
        if answer := self.operator.answer(now):
            self.answered(answer)
            readings.append(answer)
        return readings

    def answered(self, answer: Approval) -> None:
        """Is shown each answer, whether the scripted operator's or a person's."""
        self.scorer.answered(answer)

    def exposes(self, now: int, is_due: bool) -> bool:
        """The cameras are triggered as the odometry is read."""
        self._is_frame_due |= is_due
        if is_taken := self._is_frame_due and now % FEEDBACK_PERIOD == 0:
            self._is_frame_due = False
        return is_taken

    def pose_for_picture(self, now: int, world: World) -> None:
        robot = self.robot
        if world.physics:
            self._base = robot.base
        else:
            self._base = self.line.pose(
                robot.place, _ROLL * self._settings.sim.span.wind * math.sin(2.1 * self._seconds)
            )
            world.place_robot(self._base, dict(zip(self.joint_names, robot.servo.positions.tolist(), strict=True)))
        self._scenery.pose(world, robot.place, self._seconds)

    def develop(self, exact: Frame) -> Frame:
        return self._scenery.lit(exact, self._seconds)

    def truth(self, exact: Frame) -> Truth:
        things, shift = self.line.things, self.robot.odometer - self.robot.place
        ids = np.array([number for number, each in enumerate(things) if each.fell is None], np.int64)
        middles: Array = self._scenery.middles(self._seconds)[ids] + (shift, 0, 0)
        class_ids, none = np.array([CLASSES.index(things[n].kind) for n in ids], np.int64), np.zeros_like(ids)
        objects = Tracks(exact.stamp, self._settings.frames.fixed, ids, class_ids, middles, none, none + 0.4, none)
        boxes = self._scenery.labels(self._base @ self.scene.camera_pose, self._seconds, exact)
        return Truth(CLASSES, boxes, objects, exact.colour)

    def glimpse(self, now: int, random: np.random.Generator) -> Glimpse:
        return self._glimpses.glimpse(now, self._seconds, self.robot.place, self.faults.knock is not None, random)

    def is_safe(self, now: int) -> bool:
        return max(abs(self.robot.speed), self.robot.tool_speed) < 0.005 and not self.robot.is_cutting

    def tracked(self, tracks: Tracks) -> None:
        assert isinstance(tracks, Line)
        self.scorer.tracked(tracks)

    def noted(self, event: Event) -> None:
        self.scorer.noted(event)
        self._is_homeward |= event.name == "turned_back"
        if event.name == "approval_requested":
            self.operator.ask(round(self._seconds * SECOND), event.data, self.scorer.thing_in(event.data))

    def progress(self) -> float:
        share = self.robot.place / self.line.length
        return 1 - 0.3 * share if self._is_homeward else 0.7 * share

    def score(self, seconds: float) -> Score:
        return self.scorer.score(seconds, self.operator.refused)

    def _melt(self, blade: Point, seconds: float) -> None:
        """Each time that the blade is on, it weakens a tie once at most."""
        at, depth = self.robot.place + blade[0], self.line.lift(blade[0], self._settings.drive.wheelbase) - blade[2]
        for thing in self.line.things:
            if thing.beside or thing.fell is not None or abs(thing.at - at) > TIE + self._settings.cutter.radius:
                continue
            if 0 < depth < _DEEPEST and abs(depth * math.tan(thing.roll(self._seconds)) - blade[1]) < _WIRE_HALF_LENGTH:
                before = self._heat.get(thing.name, 0.0)
                self._heat[thing.name] = before + seconds
                if before < MELTING_TIME <= before + seconds:
                    self.scorer.severed(thing)
                    thing.cuts -= 1
                    thing.fell = None if thing.cuts else self._seconds
