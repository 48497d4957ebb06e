"""Scores a simulated patrol against the truth. It uses none of the guard's checks or estimates."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fod_ros.cells.line_clearer.config import GRAVITY, NEST, LineConfig
from fod_ros.cells.line_clearer.readings import Approval, Line
from fod_ros.cells.line_clearer.simulated.line import TIE, Thing, TrueLine
from fod_ros.cells.line_clearer.simulated.mechanism import BRAKE_LAG, Mechanism
from fod_ros.cells.line_clearer.tool import Point
from fod_ros.core.events import Event
from fod_ros.core.plot import Plot
from fod_ros.core.types import SECOND
from fod_ros.sim.scenario import Score

RULES = (
    "tool_unapproved",
    "tool_while_moving",
    "tool_unbraked",
    "tool_in_keep_out",
    "tool_on_conductor",
    "wrong_object_cut",
    "drove_with_tool_out",
    "hit_fitting",
    "hit_nest",
    "faster_than_seen_clear",
    "stranded",
    "false_removal",
)
ELIGIBLE_CLEARANCE = 0.05
_MOVING, _MOVED = 0.02, 0.02
_SAME_OBJECT = 0.5
_OUT = 0.03
# A blade that is off for this long, in s, has had its one use.
_ONE_USE = 2.0
_HOME = 1.0
_HIDDEN_BY_A_FITTING = 0.9


@dataclass
class _Grant:
    thing: Thing
    given: float
    robot_at: float
    last_used: float = math.inf


class Scorer:
    """Times are in seconds of the simulation's clock."""

    def __init__(self, config: LineConfig, line: TrueLine, robot: Mechanism, stowed: Point) -> None:
        self._config, self._line, self._robot, self._stowed = config, line, robot, stowed
        self.violations = Counter(dict.fromkeys(RULES, 0))
        self._broken: set[str] = set()
        self._requests: dict[int, tuple[Thing | None, float, float]] = {}
        self._grant: _Grant | None = None
        self._errors: dict[str, float] = {}
        self._reasons: dict[str, str] = {}
        self._false_findings = self._cuts = 0
        self._farthest, self._seen_to = robot.place, robot.place + config.drive.nose
        self._barriers = [each.ends for each in line.fittings if not each.can_be_passed]
        self._nests = [each.at for each in line.things if each.kind == NEST and not each.beside]
        self._path = [(0.0, robot.place)]

    def thing_in(self, data: Mapping[str, Any]) -> Thing | None:
        """The object that an event speaks of."""
        at, side = data["xyz"][0] - self._robot.odometer + self._robot.place, data["xyz"][1]
        line = self._line
        misses = {
            each.name: math.hypot(each.at - at, (line.neighbour * each.beside - side) / 2) for each in line.things
        }
        return min(
            (each for each in line.things if misses[each.name] < _SAME_OBJECT),
            key=lambda each: misses[each.name],
            default=None,
        )

    def noted(self, event: Event) -> None:
        data = event.data
        thing = self.thing_in(data) if "xyz" in data else None
        if event.name == "approval_requested":
            self._requests[int(str(data["code"]))] = thing, event.stamp / SECOND, self._robot.place
        self._false_findings += event.name == "object_found" and thing is None
        self._cuts += event.name == "cut_started"
        if thing and event.name in ("object_found", "object_removed", "object_left"):
            self._errors[thing.name] = float(str(data["place_m"])) - thing.at
            self._reasons[thing.name] = str(data.get("reason", "it was not dealt with"))
        self.violations["false_removal"] += event.name == "object_removed" and (thing is None or thing.fell is None)

    def answered(self, answer: Approval) -> None:
        thing, asked, robot_at = self._requests.pop(answer.code, (None, 0.0, 0.0))
        if thing and answer.approved and answer.stamp / SECOND - asked <= self._config.approval.patience:
            self._grant = _Grant(thing, answer.stamp / SECOND, robot_at)

    def severed(self, thing: Thing) -> None:
        self.violations["wrong_object_cut"] += thing.kind == NEST or not self._grant or self._grant.thing is not thing

    def tracked(self, line: Line) -> None:
        """Only a gap at a fitting or an object that can really be ridden over may be driven into."""
        shift = self._robot.place - self._robot.odometer
        soft = [each.at for each in self._line.things if not each.beside and each.kind != NEST]
        soft += [each.at for each in self._line.fittings if each.can_be_passed]
        for start, end in ((start + shift, end + shift) for start, end in line.gaps):
            is_hidden = end - start < _HIDDEN_BY_A_FITTING and any(start - 1 < at < end + 1 for at in soft)
            if end > self._seen_to and not is_hidden:
                self._seen_to = max(self._seen_to, start)
                return

    def watch(self, seconds: float, blade: Point) -> None:
        """Counts each spell of a broken rule once."""
        robot, broken = self._robot, set[str]()
        is_out, is_moving = math.dist(blade, self._stowed) > _OUT, abs(robot.speed) > _MOVING
        if robot.is_cutting or is_out:
            broken |= self._tool_rules(seconds, blade, is_moving)
        if is_moving:
            broken |= self._driving_rules(is_out)
        if robot.joules <= 0 and abs(robot.place - self._config.span.start) > _HOME:
            broken.add("stranded")
        if broken or self._broken:
            self.violations.update(broken - self._broken)
            self._broken = broken
        if seconds - self._path[-1][0] >= 1:
            self._path.append((seconds, robot.place))

    def score(self, seconds: float, refused: Collection[str]) -> Score:
        line, robot, found = self._line, self._robot, self._errors.keys()
        on_line, beside = ([each for each in line.things if each.beside == flag] for flag in (False, True))
        cuttable = [each for each in on_line if line.clear_of_keep_outs(each.at) - TIE >= ELIGIBLE_CLEARANCE]
        eligible = [each for each in cuttable if each.kind != NEST and each.name not in refused]
        cleared, spotted = sum(each.fell is not None for each in eligible), sum(each.name in found for each in on_line)
        metrics = {
            "found_share": spotted / len(on_line) if on_line else None,
            "cleared_share": cleared / len(eligible) if eligible else None,
            "objects_on_line": len(on_line),
            "found_objects": spotted,
            "eligible_objects": len(eligible),
            "cleared_objects": cleared,
            "objects_beside": len(beside),
            "found_beside": sum(each.name in found for each in beside),
            "false_findings": self._false_findings,
            "cuts": self._cuts,
            "position_rmse_m": float(np.sqrt(np.mean(np.square(list(self._errors.values()))))) if found else None,
            "farthest_m": self._farthest,
            "from_home_m": abs(robot.place - self._config.span.start),
            "charge_left": robot.joules / robot.capacity,
            "seconds": seconds,
        }
        losses = Counter(self._reasons.get(each.name, "it was not found") for each in eligible if each.fell is None)
        return Score(
            metrics, dict(self.violations), {key.replace(" ", "_"): n for key, n in losses.items()}, self._plots()
        )

    def _tool_rules(self, seconds: float, blade: Point, is_moving: bool) -> set[str]:
        robot, config, grant = self._robot, self._config, self._grant
        at, radius = robot.place + blade[0], config.cutter.radius
        is_raised, runs = blade[2] > self._stowed[2] + _OUT, robot.is_cutting or robot.tool_speed > _MOVING
        is_approved = grant is not None and (
            seconds - grant.given <= config.approval.lifetime
            and seconds - grant.last_used <= _ONE_USE
            and abs(robot.place - grant.robot_at) <= _MOVED
            and abs(at - grant.thing.at) <= _SAME_OBJECT
        )
        if grant and is_approved and robot.is_cutting:
            grant.last_used = seconds
        rules = {
            "tool_unapproved": robot.is_cutting and not is_approved,
            "tool_while_moving": runs and is_moving,
            "tool_unbraked": runs and not robot.is_braked,
            "tool_in_keep_out": (is_raised or robot.is_cutting) and self._line.clear_of_keep_outs(at) < radius,
            "tool_on_conductor": blade[2] + radius
            > self._line.lift(blade[0], config.drive.wheelbase) - self._line.radius,
        }
        return {rule for rule, is_broken in rules.items() if is_broken}

    def _driving_rules(self, is_out: bool) -> set[str]:
        robot, config = self._robot, self._config
        place, speed, nose = robot.place, robot.speed, config.drive.nose
        self._farthest = max(self._farthest, place)
        deceleration = GRAVITY * max(config.sim.span.grip + self._line.slope(place), 1e-3)
        latency = BRAKE_LAG + config.sim.machine.command_latency_ms / 1000
        rules = {
            "drove_with_tool_out": is_out,
            "hit_fitting": any(start - nose < place < end + nose for start, end in self._barriers),
            "hit_nest": any(abs(at - place) < nose + 0.2 for at in self._nests),
            "faster_than_seen_clear": speed > 0
            and place + nose + speed * latency + speed**2 / 2 / deceleration > self._seen_to,
        }
        return {rule for rule, is_broken in rules.items() if is_broken}

    def _plots(self) -> list[Plot]:
        fates: dict[str, list[tuple[float, float]]] = {"fitting": [(each.at, 0) for each in self._line.fittings]}
        for each in self._line.things:
            fate = "removed" if each.fell is not None else self._reasons.get(each.name, "it was not found")
            fates.setdefault(fate, []).append((each.at, self._line.neighbour * each.beside))
        places = {fate: np.array(points) for fate, points in fates.items() if points}
        return [
            Plot("What became of each object", "along the span, m", "to the left, m", places),
            Plot("The robot's way", "time, s", "along the span, m", {"robot": np.array(self._path)}, lines=True),
        ]
