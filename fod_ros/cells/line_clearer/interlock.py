"""What the guard allows a line clearer. Each rule has a name, and a test that fails without it."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from fod_ros.cells.line_clearer import config as io
from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.locator import STILL
from fod_ros.cells.line_clearer.situation import Situation
from fod_ros.cells.line_clearer.tool import IN_PLACE, WIDENING, Point
from fod_ros.cells.line_clearer.watching import DriveWatch, SwitchWatch
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Joints, Observation
from fod_ros.core.trajectory import KNOT, Trajectory, knot_at
from fod_ros.core.types import SECOND, nanoseconds
from fod_ros.motion.arm import LEAD
from fod_ros.motion.interlock import ArmInterlock

Check = Callable[[], str | None]
_INPUTS = (io.BRAKE_ENGAGED, io.CUTTER_ON, io.FITTING_SENSED, io.HEARTBEAT)
_SAFE = {io.BRAKE_RELEASE: False, io.CUTTER: False, io.TOOL_POWER: False}
_SWITCHING_SECONDS = 0.7
# The controller turns back at the reserve. The guard steps in when this share of the reserve is gone as well.
_OVERDRAWN = 0.25
_AIMING = 0.2


class LineInterlock:
    """`watches` run at every step, and name their faults. The rules for `driving` apply when the brake is released or
    there is a speed; those for `moving` when the tool moves or cuts; and those for `working` unless it just withdraws.
    """

    def __init__(self, config: LineConfig, situation: Situation) -> None:
        self._config, self._now_is = config, situation
        self._arm, self._drive = ArmInterlock(situation.tool.arm), DriveWatch(config.drive, situation.locator)
        self._brake, self._cutter = SwitchWatch(_SWITCHING_SECONDS), SwitchWatch(_SWITCHING_SECONDS)
        self._now = self._stroke_ends = 0
        self._speed, self._cuts, self._releases = 0.0, False, False
        self._stroke = self._reach = (situation.blade, situation.blade)
        self._goal: Point | None = None
        self._joints: Joints | None = None
        self.watches: dict[str, tuple[str, Check]] = {
            "operator_link": ("operator_link_lost", self._link_problem),
            "odometry_live": ("platform_not_following", self._drive.odometry_problem),
            "drive_follows": ("platform_not_following", self._drive.drive_problem),
            "stands_for_tool": ("platform_not_following", self._slides),
            "tool_arrives": ("arm_not_following", self._tool_falls_short),
            "brake_follows": ("brake_not_following", self._brake_problem),
            "cutter_follows": ("cutter_not_following", self._cutter_problem),
        }
        self.driving: dict[str, Check] = {
            "top_speed": lambda: self._over(config.drive.max_speed, "drive.max_speed"),
            "seen_clear": lambda: self._too_fast_for(situation.way.seen_clear(), self._speed > 0, "what is seen clear"),
            "ridden": lambda: self._too_fast_for(situation.way.ridden(), self._speed < 0, "what it has ridden"),
            "barrier": lambda: self._too_fast_for(situation.way.to_barrier(self._speed), True, "the next barrier"),
            "battery_to_drive": lambda: self._battery_problem() if self._speed > 0 else None,
            "tool_stowed": self._tool_is_out,
        }
        self.moving: dict[str, Check] = {
            "stopped": lambda: None if situation.is_stopped and not self._speed else "the robot is not stopped",
            "braked": lambda: None if situation.is_braked and not self._releases else "the brake is not on",
        }
        self.working: dict[str, Check] = {
            "approved": lambda: None if situation.permit.held else "there is no approval",
            **{name: partial(self._approval_problem, name) for name in situation.permit.conditions},
            "at_the_object": self._aim_problem,
            "conductor": lambda: situation.conductor_problem(*self._reach) if self._is_raised_or_on() else None,
            "keep_out": lambda: situation.keep_out_problem(*self._reach) if self._is_raised_or_on() else None,
            "battery_to_cut": self._battery_problem,
        }

    def hear(self, reading: object) -> None:
        self._now_is.hear(reading)
        if isinstance(reading, Joints):
            self._arm.hear(reading)
            self._joints = reading

    def objection(self, now: int, observation: Observation) -> str | None:
        self._now, inputs = now, self._now_is.inputs
        for watch in (self._drive, self._brake, self._cutter):
            watch.restart()
        if lacking := [name for name in _INPUTS if name not in inputs]:
            return f"The digital inputs lack {', '.join(lacking)}. See the wiring in docs/line_clearer.md."
        if self._link_problem():
            return f"The input '{io.HEARTBEAT}' is not changing. Switch the operator's console on."
        if inputs[io.CUTTER_ON]:
            return "The cutter's relay is closed, though it is told to be open. Repair it."
        if abs(self._now_is.locator.speed) > STILL or not self._now_is.is_braked:
            return "The robot is moving, or its brake is off. Check the brake."
        return self._arm.objection(now, observation.joints)

    def watch(self, now: int, observation: Observation) -> Event | None:
        self._now = now
        self._drive.update()
        for fault, check in self.watches.values():
            if problem := check():
                return Event(fault, now, problem)
        return self._arm.watch(now, observation.joints) if self._tool_is_busy() else None

    def vet(self, now: int, commands: Commands, observation: Observation) -> Event | None:
        outputs, stroke = commands.outputs, commands.trajectory
        self._now, self._speed = now, commands.speed or 0.0
        self._cuts = bool(outputs.get(io.CUTTER) or outputs.get(io.TOOL_POWER))
        self._releases = bool(outputs.get(io.BRAKE_RELEASE))
        problem = None if outputs.keys() == _SAFE.keys() else f"the outputs must be just {', '.join(_SAFE)}"
        checks = [*self.driving.values()] if self._speed or self._releases else []
        if stroke:
            problem = problem or self._arm.problem(now, stroke, observation.joints)
        if stroke or self._cuts:
            self._reach = self._reach_with(stroke)
            checks += self.moving.values()
            if self._cuts or (stroke and not self._withdraws(stroke)):
                checks += self.working.values()
        if problem := problem or next(filter(None, (check() for check in checks)), None):
            return Event("command_refused", now, f"Refused: {problem}.")
        if stroke:
            self._arm.sent(stroke)
            self._stroke, self._stroke_ends = self._reach, stroke.last * KNOT
            self._goal = self._now_is.tool.blade(stroke.control[-1])
        self._drive.commanded, self._brake.commanded = self._speed, self._releases
        self._cutter.commanded = outputs[io.CUTTER]
        self._now_is.permit.cutter_is(self._cuts)
        return None

    def stop(self, now: int, clock_is_sound: bool) -> Commands:
        self._now_is.permit.stopped(now)
        stop = self._arm.stop(now, clock_is_sound)
        if self._joints and clock_is_sound and self._tool_falls_short():
            # Left to push at its goal, a jammed tool would move when it came free.
            knot = knot_at(now)
            stop = Trajectory.at_rest(knot, self._joints.positions).between(knot, knot + LEAD)
        self._stroke_ends, self._goal = 0, None
        return Commands(stop, 0.0, _SAFE)

    def _reach_with(self, stroke: Trajectory | None) -> tuple[Point, Point]:
        """The box that holds the blade from now until it rests. A spline stays within its control points."""
        tool, points = self._now_is.tool, [self._now_is.blade]
        if self._now <= self._stroke_ends:
            points += self._stroke
        if stroke:
            points += tool.blade(stroke.control.min(axis=0)), tool.blade(stroke.control.max(axis=0))
        xs, ys, zs = zip(*points, strict=True)
        return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))

    def _withdraws(self, stroke: Trajectory) -> bool:
        """Straight down, or back along the level at which it is stowed: these are always allowed."""
        home, control = self._now_is.tool.arm.home, stroke.control
        nears_home = (np.diff(np.abs(control - home), axis=0) <= 1e-9).all()
        return bool(nears_home and (not self._is_raised_or_on() or np.ptp(control[:, :2], axis=0).max() < 1e-6))

    def _is_raised_or_on(self) -> bool:
        return self._cuts or self._now_is.tool.is_raised(self._reach[1])

    def _tool_is_busy(self) -> bool:
        return self._now <= self._stroke_ends or not self._now_is.tool.is_stowed(self._now_is.blade)

    def _tool_is_out(self) -> str | None:
        return "the tool is not stowed" if self._tool_is_busy() else None

    def _tool_falls_short(self) -> str | None:
        if self._goal is None or self._now < self._stroke_ends + SECOND:
            return None
        miss = math.dist(self._goal, self._now_is.blade)
        return f"The blade rests {miss:.3f} m from its goal." if miss > IN_PLACE / 2 else None

    def _slides(self) -> str | None:
        is_working = self._now <= self._stroke_ends or self._cutter.commanded
        return "It moved while the tool was working." if is_working and not self._now_is.is_stopped else None

    def _link_problem(self) -> str | None:
        silence = abs(self._now - self._now_is.heartbeat_at)
        is_lost = not self._now_is.heartbeat_at or silence > nanoseconds(self._config.approval.link_timeout)
        return f"It has not changed for {self._config.approval.link_timeout:g} s." if is_lost else None

    def _brake_problem(self) -> str | None:
        is_off = not self._now_is.is_braked
        return f"It stays {'off' if is_off else 'on'}." if self._brake.disobeys(self._now, is_off) else None

    def _cutter_problem(self) -> str | None:
        is_on = self._now_is.inputs.get(io.CUTTER_ON, False)
        return f"It stays {'on' if is_on else 'off'}." if self._cutter.disobeys(self._now, is_on) else None

    def _over(self, limit: float, what: str) -> str | None:
        return None if abs(self._speed) <= limit else f"{self._speed:.2f} m/s is too fast for {what}"

    def _too_fast_for(self, room: float, applies: bool, what: str) -> str | None:
        return self._over(self._now_is.way.fastest(room, self._speed), what) if applies else None

    def _battery_problem(self) -> str | None:
        is_low = self._now_is.spare_energy < -_OVERDRAWN * self._now_is.energy.reserve
        return "the battery is needed for the way home" if is_low else None

    def _approval_problem(self, condition: str) -> str | None:
        permit = self._now_is.permit
        return permit.conditions[condition](permit.held, self._now) if permit.held else None

    def _aim_problem(self) -> str | None:
        held, cutter, (low, high) = self._now_is.permit.held, self._config.cutter, self._reach
        if held is None or not self._is_raised_or_on():
            return None
        x, most = held.xyz[0] - held.odometer, cutter.sweep + cutter.retries * WIDENING + _AIMING + IN_PLACE
        return None if x - most <= low[0] and high[0] <= x + most else "the blade is not at the approved object"
