"""The patrol: out along the span, stopping for each object that may be cut, and back."""

import math
from collections.abc import Sequence

from fod_ros.cells.line_clearer.config import LineConfig
from fod_ros.cells.line_clearer.findings import Finding, Findings
from fod_ros.cells.line_clearer.locator import START_DOUBT
from fod_ros.cells.line_clearer.pilot import ARRIVED, PARKED, Pilot
from fod_ros.cells.line_clearer.removal import TOO_NEAR, WORTH_A_TRY, Removal, Routine
from fod_ros.cells.line_clearer.situation import Situation
from fod_ros.cells.line_clearer.span import Fitting
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Observation
from fod_ros.core.types import nanoseconds

# An object may be this far from the stance once the robot has parked, in m.
_IN_REACH = 0.1
# With less doubt than this, in m, rolling over a fitting first would gain nothing.
_SURE = 0.045
_PAST_THE_FITTING = 0.3
_END, _BATTERY = "the span's end is reached", "the battery is at its reserve"
_UNSEEN = "the conductor ahead is not seen clear"
_STEP_BACK = 0.6


class Clearer:
    """A patrol outlasts a stop: arming again carries on with it."""

    def __init__(self, config: LineConfig, situation: Situation, classes: Sequence[str]) -> None:
        self._config, self._now_is, self._classes = config, situation, classes
        self._pilot, self._events = Pilot(config, situation), list[Event]()
        self._findings = Findings(config, situation.locator, classes, 0, self._events)
        self._is_under_way = self._has_begun = self._is_homeward = False
        self._now = self._looked = self._free_at = 0
        self._balked_at = -math.inf
        self._slow: list[tuple[float, float]] = []

    def start(self, now: int, observation: Observation) -> str | None:
        if not self._is_under_way and (objection := self._begin(now)):
            return objection
        self._pilot.restart()
        self._removal = Removal(self._config, self._now_is, self._findings, now, observation)
        self._routine = self._patrol()
        return None

    def step(self, now: int, observation: Observation) -> tuple[Commands, list[Event]]:
        self._now = self._removal.now = now
        self._removal.observation, line, locator = observation, self._now_is.line, self._now_is.locator
        if line.stamp != self._looked:
            self._looked = line.stamp
            self._review()
        commands = next(self._routine, PARKED)
        events = [*locator.events, *self._events]
        del locator.events[:], self._events[:]
        return commands, events

    def _begin(self, now: int) -> str | None:
        here, span = self._now_is.locator, self._config.span
        is_at_zero = abs(here.odometer) <= START_DOUBT
        if is_at_zero or (self._config.drive.resume and not self._has_begun):
            self._now_is.begin()
        elif here.lost or not self._has_begun:
            return (
                f"The odometer reads {here.odometer:.2f} m, so the robot's place is unknown. Put it at span.start and "
                "zero the odometer. If it is out on the span and the count runs from there, set drive.resume."
            )
        if not here.lost and self._now_is.spare_energy <= 0:
            return "The battery is at its reserve. Charge it."
        self._findings = Findings(self._config, here, self._classes, now, self._events)
        self._is_under_way, self._has_begun, self._is_homeward, self._balked_at = True, True, False, -math.inf
        self._events.append(Event("patrol_started", now, f"The span is {span.name}.", span.model_dump(mode="json")))
        return None

    def _review(self) -> None:
        """After each image: closes the findings that are only to be reported, once they have had their best look."""
        findings, here = self._findings, self._now_is.locator
        if not (here.lost or self._is_homeward):
            findings.update(self._now, self._now_is.line)
        for each in findings.open():
            if each.place - here.place < self._config.cutter.stance and (reason := self._bar(each)):
                findings.leave(self._now, each, reason)
        on_line = (each for each in findings.all if not each.is_removed and findings.is_on_line(each))
        self._slow = [(each.place, each.doubt) for each in on_line if abs(each.place - here.place) < 10]

    def _bar(self, finding: Finding) -> str | None:
        """Why it is not to be approached."""
        if finding.is_nest:
            return "nests are only reported"
        if not self._findings.is_on_line(finding):
            return "it is beside the line, not on it"
        inside = max((min(finding.place - start, end - finding.place) for start, end in self._now_is.zones), default=0)
        return TOO_NEAR if inside > finding.doubt + WORTH_A_TRY and not finding.is_unchecked else None

    def _patrol(self) -> Routine[None]:
        yield from self._removal.stow()
        if not self._is_homeward:
            reason = yield from self._outward()
            self._is_homeward = True
            for each in self._findings.open():
                unseen = "it was cut, but not looked at again" if each.is_unchecked else "it was not reached"
                self._findings.leave(self._now, each, self._bar(each) or unseen)
            data = {"reason": reason, "place_m": round(self._now_is.locator.place, 2)}
            self._events.append(Event("turned_back", self._now, f"Why: {reason}.", data))
        yield from self._back_to(self._config.span.start)
        self._is_under_way = False
        self._events.append(Event("patrol_finished", self._now, data={"place_m": round(self._now_is.locator.place, 2)}))
        yield PARKED

    def _back_to(self, place: float) -> Routine[None]:
        while self._now_is.locator.place - place > ARRIVED:
            commands = self._pilot.toward(place, self._slow)
            if self._pilot.is_at_barrier:
                break
            yield commands
        yield from self._park()

    def _outward(self) -> Routine[str]:
        """Gives the reason for turning back."""
        now_is, pilot, stance = self._now_is, self._pilot, self._config.cutter.stance
        here, self._free_at, fixes = now_is.locator, self._now, now_is.locator.fixes
        while not here.lost and now_is.spare_energy > 0:
            job = next((each for each in self._findings.open() if not self._bar(each)), None)
            goal, fitting = math.inf, self._fitting_to_survey(job) if job else None
            if job and fitting:
                goal = fitting.ends[1] + here.doubt + _PAST_THE_FITTING - self._config.drive.sensor_at
            elif job:
                goal = max(job.place - stance, self._config.span.start)
            if job and not fitting and abs(goal - here.place) < ARRIVED:
                if (yield from self._work_on(job)):
                    return _BATTERY
                self._free_at = self._now
                continue
            commands = pilot.toward(goal, self._slow)
            self._free_at = self._free_at if pilot.is_blocked else self._now
            is_stuck = pilot.is_at_barrier or self._now - self._free_at > nanoseconds(self._config.drive.blocked_after)
            if job and fitting and (is_stuck or goal - here.place < ARRIVED):
                job.is_surveyed = True
            elif job and is_stuck and goal < here.place:
                self._findings.leave(self._now, job, "it was not reached")
            elif is_stuck:
                if (reason := self._why_stuck()) != _UNSEEN or here.place < self._balked_at + _STEP_BACK:
                    return reason
                # From further back, the same stretch has another background.
                self._balked_at = here.place
                yield from self._back_to(max(here.place - _STEP_BACK, self._config.span.start))
                self._free_at = self._now
                continue
            yield commands
            if job and fitting and here.fixes != fixes and abs(fitting.at - here.place) < stance:
                job.is_surveyed = True
            fixes = here.fixes
        return "the robot's place is no longer known well" if here.lost else _BATTERY

    def _why_stuck(self) -> str:
        way = self._now_is.way
        if self._pilot.is_at_barrier or way.to_barrier(1) < 2 * self._config.drive.margin:
            return _END
        return "a nest is in the way" if way.ends_at_a_nest else _UNSEEN

    def _fitting_to_survey(self, job: Finding) -> Fitting | None:
        """One ahead whose keep-out may hold the object. Rolling over it first tells exactly where that ends."""
        here, drive = self._now_is.locator, self._config.drive
        if job.is_surveyed or job.is_unchecked or here.doubt <= _SURE:
            return None
        near = here.doubt + self._config.cutter.sweep + 2 * job.target.sigma
        for each in self._config.span.fittings:
            is_ahead = each.ends[1] + here.doubt + _PAST_THE_FITTING > here.place + drive.sensor_at
            if each.can_be_passed and is_ahead and each.zone[0] - near < job.place < each.zone[1] + near:
                return each
        return None

    def _work_on(self, job: Finding) -> Routine[bool]:
        """True if the battery cannot afford it."""
        here = self._now_is.locator
        yield from self._park()
        if not job.is_unchecked:
            yield from self._removal.look()
        while job.is_open and not self._bar(job):
            if abs(max(job.place - self._config.cutter.stance, self._config.span.start) - here.place) > _IN_REACH:
                break
            if not job.is_unchecked and self._now_is.spare_energy < self._now_is.energy.cut:
                return True
            yield from self._removal.treat(job)
        return False

    def _park(self) -> Routine[None]:
        commands = self._pilot.halt()
        yield commands
        while not (commands is PARKED and self._now_is.is_stopped and self._now_is.is_braked):
            yield (commands := self._pilot.halt())
