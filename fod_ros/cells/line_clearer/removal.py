"""The work on one object, with the robot parked before it: ask, cut, and look whether it is gone.

Each routine is a generator that gives the commands for one step at a time.
"""

import math
import zlib
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import TypeVar

from fod_ros.cells.line_clearer.config import CUTTER, CUTTER_ON, TOOL_POWER, LineConfig
from fod_ros.cells.line_clearer.findings import Finding, Findings
from fod_ros.cells.line_clearer.permit import SEEN_LATELY
from fod_ros.cells.line_clearer.pilot import PARKED
from fod_ros.cells.line_clearer.readings import Approval
from fod_ros.cells.line_clearer.situation import Situation
from fod_ros.cells.line_clearer.span import KEEP_OUT
from fod_ros.cells.line_clearer.tool import IN_PLACE, WIDENING, Point
from fod_ros.core.machine import Commands, Observation
from fod_ros.core.trajectory import knot_at
from fod_ros.core.types import SECOND, Array, nanoseconds

Result = TypeVar("Result")
Routine = Generator[Commands, None, Result]
TOO_NEAR = "it is too near a fitting"
# A sweep that ends this near an object's estimated tie may still reach it, in m.
WORTH_A_TRY = 0.05
_CUTTING = replace(PARKED, outputs={**PARKED.outputs, CUTTER: True, TOOL_POWER: True})
_ODOMETRY_NOISE = 0.004
_UNLISTED_DOUBT = 0.1
_SETTLING_KNOTS = 3
_LOOK, _LONGEST_LOOK = 6 * SECOND // 5, 6 * SECOND
_FEWEST_FRAMES = 4


class Removal:
    """`now` and `observation` are set before each step."""

    def __init__(
        self, config: LineConfig, situation: Situation, findings: Findings, now: int, observation: Observation
    ):
        self._config, self._now_is, self._findings = config, situation, findings
        self.now, self.observation = now, observation
        self._posture: Array = observation.joints.positions

    def treat(self, job: Finding) -> Routine[None]:
        """One request and, if it is approved, one cut. The job stays open if it is to be tried again."""
        if not job.is_unchecked:
            if (answer := (yield from self._ask(job))) is None:
                return
            if problem := (yield from self._cut(job, answer)):
                self._findings.note(
                    "approval_void", self.now, job, f"Why: {problem}.", code=answer.code, reason=problem
                )
            yield from self.stow()
        if job.is_unchecked:
            yield from self._check(job)

    def stow(self) -> Routine[None]:
        tool = self._now_is.tool
        x, y, _ = blade = tool.blade(self._posture)
        if not tool.is_stowed(blade):
            for goal in ((x, y, tool.stowed[2]), tool.stowed):
                while (yield from self._move(goal, self._unparked)):
                    yield PARKED

    def look(self) -> Routine[bool]:
        """Watches for a swing or so. False if the camera could not make out the conductor meanwhile."""
        began, frames = self.now, set[int]()
        while self.now - began < _LONGEST_LOOK:
            line = self._now_is.line
            if line.stamp >= began and line.conductor.is_known:
                frames.add(line.stamp)
            if len(frames) >= _FEWEST_FRAMES and self.now - began >= _LOOK:
                return True
            yield PARKED
        return False

    def _ask(self, job: Finding) -> Routine[Approval | None]:
        config, findings, asked = self._config, self._findings, self.now
        if self._now_is.line.stamp - job.target.last_seen > SEEN_LATELY:
            return self._give_up(job, "it was not seen from near by")
        if isinstance(plan := self._sweep(job), str):
            return self._give_up(job, plan)
        if job.asks >= config.approval.asks:
            return self._give_up(job, "no approval came in time, or none held")
        # A code that cannot be guessed from the last one is never typed for the wrong object.
        code = 100_000 + zlib.crc32(f"{asked} {job.track}".encode()) % 900_000
        job.asks, job.before = job.asks + 1, job.marked(job.photo)
        findings.announce(asked, job)
        request = {"code": code, "asked": asked, "track": job.track, "patience_s": config.approval.patience}
        findings.note("approval_requested", asked, job, f"Code {code}.", {"before": job.before}, **request)
        while self.now - asked <= nanoseconds(config.approval.patience) and self._now_is.spare_energy > 0:
            yield PARKED
            for answer in self.observation.heard:
                if isinstance(answer, Approval) and (answer.code, answer.asked) == (code, asked):
                    name = "approval_given" if answer.approved else "approval_refused"
                    findings.note(name, self.now, job, f"By {answer.operator}.", code=code, operator=answer.operator)
                    return answer if answer.approved else self._give_up(job, "the operator refused")
        findings.note("approval_void", self.now, job, "It was not answered.", code=code, reason="it was not answered")
        return None

    def _give_up(self, job: Finding, reason: str) -> Approval | None:
        # What was only ever glimpsed from afar, and is not there from near by, was nothing.
        if job.number or self._now_is.line.stamp - job.target.last_seen <= SEEN_LATELY:
            self._findings.leave(self.now, job, reason)
        job.is_open = False
        return None

    def _sweep(self, job: Finding) -> tuple[Point, Point] | str:
        """Where the blade starts and ends, or why it cannot."""
        now_is, cutter = self._now_is, self._config.cutter
        place, pad = now_is.locator.place, now_is.locator.doubt + cutter.radius + _ODOMETRY_NOISE
        tie, half = job.place - place, cutter.sweep + WIDENING * job.cuts
        first, last = max(tie - half, now_is.tool.stowed[0]), min(tie + half, now_is.tool.high[0])
        for start, end in now_is.zones:
            if job.place < (start + end) / 2:
                last = min(last, start - place - pad)
            else:
                first = max(first, end - place + pad)
        if first >= last or not first - WORTH_A_TRY <= tie <= last + WORTH_A_TRY:
            return TOO_NEAR
        # What hides the conductor may be a fitting that the span file lacks.
        if (farthest := now_is.way.to_the_unlisted() - KEEP_OUT - _UNLISTED_DOUBT) < max(tie, first):
            return "it is too near something that the span file does not list"
        last = min(last, farthest)
        undersides = [each for each in map(now_is.underside, (first, last)) if each is not None]
        if not undersides:
            return "the conductor could not be made out"
        _, side, height = job.target.xyz
        z = min(undersides) - cutter.gap
        y = min(max(side * z / min(height, z), now_is.tool.low[1]), now_is.tool.high[1])
        return (first, y, z), (last, y, z)

    def _cut(self, job: Finding, answer: Approval) -> Routine[str | None]:
        """Gives the reason, if it had to be broken off."""
        now_is = self._now_is
        if isinstance(plan := self._sweep(job), str):
            return plan
        start, end = plan

        def problem() -> str | None:
            if now_is.permit.held != answer:
                return "the guard holds another approval"
            if job.is_nest or now_is.spare_energy <= 0:
                return "it has been classed as a nest" if job.is_nest else "the battery is needed for the way home"
            unclear = now_is.conductor_problem(start, end) or now_is.keep_out_problem(start, end)
            return self._unparked() or now_is.permit.problem(self.now) or unclear

        for goal in ((*start[:2], now_is.tool.stowed[2]), start):
            if stopped := (yield from self._move(goal, problem)):
                return stopped
        if stopped := problem():
            return stopped
        job.cuts, job.asks, job.is_unchecked = job.cuts + 1, 0, True
        self._findings.note("cut_started", self.now, job, code=answer.code, cut=job.cuts)
        while not now_is.inputs[CUTTER_ON]:
            yield _CUTTING
            if stopped := problem():
                return stopped
        return (yield from self._move(end, problem, _CUTTING, self._config.cutter.speed))

    def _check(self, job: Finding) -> Routine[None]:
        began, findings = self.now, self._findings
        could_see = yield from self.look()
        job.is_unchecked = False
        if not could_see:
            findings.leave(self.now, job, "the camera could not show whether the cut worked")
        else:
            (findings.removed if job.target.last_seen < began else findings.failed)(
                self.now, job, self._now_is.line.photo
            )

    def _unparked(self) -> str | None:
        return None if self._now_is.is_stopped and self._now_is.is_braked else "the robot is not parked"

    def _move(
        self, goal: Point, problem: Callable[[], str | None], commands: Commands = PARKED, speed: float = math.inf
    ) -> Routine[str | None]:
        """After a problem, the stroke that is under way runs out with the blade off."""
        tool, has_arrived = self._now_is.tool, math.dist(self._now_is.tool.blade(self._posture), goal) < 1e-3
        stopped = None
        while not has_arrived and not (stopped := stopped or problem()):
            stroke, has_arrived = tool.stroke(knot_at(self.now), self._posture, goal, speed)
            self._posture = stroke.control[-1]
            yield replace(commands, trajectory=stroke)
            while knot_at(self.now) <= stroke.last + _SETTLING_KNOTS * has_arrived:
                stopped = stopped or problem()
                yield PARKED if stopped else commands
        while math.dist(self._now_is.blade, tool.blade(self._posture)) > IN_PLACE / 2:
            yield PARKED
        return stopped
