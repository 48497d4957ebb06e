"""The cotton picker's logic: choose a boll, lead it, suck, check, and pace the platform to the work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fod_ros.cells.cotton_picker.config import BOLL_SENSED, SUCTION, CottonConfig
from fod_ros.cells.cotton_picker.drive import Drive
from fod_ros.cells.cotton_picker.ledger import TRIES, Ledger
from fod_ros.cells.cotton_picker.schedule import keeping_speed, next_boll
from fod_ros.cells.cotton_picker.stroke import Course, Stroke, StrokePlanner
from fod_ros.core.errors import InputError, choices
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Observation
from fod_ros.core.trajectory import KNOT, KNOT_SECONDS, Trajectory, knot_at
from fod_ros.core.types import SECOND, Array, Tracks, nanoseconds
from fod_ros.motion.arm import LEAD, Arm
from fod_ros.motion.streaming import Streamer

_RE_AIM_ERROR = 0.002
_RE_AIM_UNTIL = 9
# The next stroke is planned this many knots early, so that a late step does not miss the departure.
_PLAN_EARLY = 2
_SUCTION_EARLY = 8
_MOST_SETBACKS = 6
_SETBACK_WAIT = SECOND // 2


@dataclass
class _Pick:
    track_id: int
    place: Array
    stroke: Stroke
    began: int
    sensed: bool = False


class Picker:
    def __init__(self, config: CottonConfig, arm: Arm, classes: Sequence[str]) -> None:
        for name in config.picker.classes:
            if name not in classes:
                raise InputError(f"picker.classes: the model has no class '{name}'. {choices(name, classes)}")
        self._config, self._arm = config, arm
        self._class_ids = [classes.index(name) for name in config.picker.classes]
        self._planner = StrokePlanner(config.picker, arm)
        self._drive = Drive(config.platform)
        self._ledger = Ledger(config.picker.same_boll)
        self._streamer = Streamer(arm, 0, arm.home)
        # The last is the one the arm is on; any before it await their check.
        self._picks: list[_Pick] = []
        self._setbacks: dict[int, tuple[int, int]] = {}
        self._trusted_from: int | None = None
        self._cycle = self._planner.long_stroke_seconds
        self._homeward = False
        self._events: list[Event] = []
        self._now = self._odometry_epoch = 0

    def start(self, now: int, observation: Observation) -> str | None:
        if not self._planner.rest_at(Trajectory.at_rest(0, observation.joints.positions), self._arm.home):
            return "No safe direct path leads from where the arm is to arm.home. Move it nearer by hand."
        for pick in self._picks:
            # Whether a stop came before or after the boll went is unknown, and twice is worse than never.
            if knot_at(self._now) + LEAD >= pick.stroke.arrival:
                self._ledger.spend(pick.track_id, pick.place, TRIES)
        self._picks, self._setbacks, self._homeward = [], {}, False
        same_frame, self._odometry_epoch = (
            observation.odometry_epoch == self._odometry_epoch,
            observation.odometry_epoch,
        )
        if not same_frame:
            self._ledger, self._trusted_from = Ledger(self._config.picker.same_boll), None
        # A track from before this controller's time may be of a boll that its predecessor picked.
        self._trusted_from = min(self._trusted_from or observation.tracks.stamp, observation.tracks.stamp)
        self._streamer = Streamer(self._arm, knot_at(now), observation.joints.positions)
        self._drive.start(now, observation.odometry, same_frame)
        return None

    def step(self, now: int, observation: Observation) -> tuple[Commands, list[Event]]:
        self._now, knot = now, knot_at(now)
        speed = self._drive.update(now, observation.odometry)
        self._check_picks(observation)
        current = self._picks[-1] if self._picks else None
        if current and knot + LEAD < current.stroke.arrival:
            self._steer(knot, current, observation.tracks)
        elif not current or knot + LEAD + _PLAN_EARLY >= current.stroke.departure:
            self._choose(knot, current, observation.tracks)
        suction = any(knot >= pick.stroke.arrival - _SUCTION_EARLY for pick in self._picks)
        events, self._events = self._events, []
        return Commands(self._streamer.next_piece(knot), speed, {SUCTION: suction}), events

    def _check_picks(self, observation: Observation) -> None:
        if not self._picks:
            return
        pick = self._picks[0]
        # Only an edge counts: a sensor that is stuck on has sensed nothing.
        pick.sensed |= BOLL_SENSED in observation.risen and knot_at(self._now) >= pick.stroke.arrival - _SUCTION_EARLY
        if observation.inputs.stamp >= pick.stroke.departure * KNOT + nanoseconds(self._config.picker.check_time):
            self._picks.pop(0)
            self._ledger.spend(pick.track_id, pick.place, TRIES if pick.sensed else 1)
            spent = self._ledger.tries(np.array([pick.track_id]), pick.place[None])[0] >= TRIES
            self._note(
                "boll_picked" if pick.sensed else "boll_abandoned" if spent else "boll_missed",
                pick.track_id,
                pick.place,
            )
            self._cycle += 0.2 * ((pick.stroke.departure - pick.began) * KNOT_SECONDS - self._cycle)

    def _steer(self, knot: int, pick: _Pick, tracks: Tracks) -> None:
        if not self._streamer.on_plan(knot):
            self._picks.pop()
            self._set_back(pick.track_id, pick.place)
            return
        for place in tracks.xyz[tracks.ids == pick.track_id]:
            if np.linalg.norm(place - pick.place) < self._config.picker.same_boll:
                pick.place = place
        course = self._course(pick.place)
        error = np.linalg.norm(course(pick.stroke.arrival) - pick.stroke.aim)
        # Until the last boll has been left, the plan still holds the end of its dwell.
        free = knot + LEAD >= pick.began and pick.stroke.arrival - knot - LEAD >= _RE_AIM_UNTIL
        if (
            free
            and error > _RE_AIM_ERROR
            and (stroke := self._planner.re_aim(self._streamer.committed(knot), course, pick.stroke))
        ):
            pick.stroke = stroke
            self._streamer.follow(stroke.plan)

    def _choose(self, knot: int, finishing: _Pick | None, tracks: Tracks) -> None:
        ids, places, along = self._waiting(tracks)
        workspace, platform = self._config.picker.workspace, self._config.platform
        self._drive.aim_for(keeping_speed(along, workspace.low[0], self._cycle, platform.acceleration))

        committed, leaving = self._streamer.committed(knot), None
        if finishing and self._streamer.on_plan(knot):
            committed = finishing.stroke.plan.between(knot, max(committed.last, finishing.stroke.departure))
            leaving = finishing.stroke.plan.control[-1]
        on_arrival = self._drive.in_base(places, committed.last * KNOT + nanoseconds(0.7 * self._cycle))
        rested = np.array([self._now >= self._setbacks.get(track_id, (0, 0))[1] for track_id in ids], bool)
        in_reach = workspace.holds(on_arrival)
        if len(ready := np.flatnonzero(in_reach & rested)):
            index = ready[next_boll(self._arm.kinematics.tool(committed.positions[-1])[0], on_arrival[ready])]
            if stroke := self._planner.plan(committed, self._course(places[index]), leaving):
                self._picks.append(_Pick(int(ids[index]), places[index], stroke, committed.last))
                self._streamer.follow(stroke.plan)
                self._homeward = False
            else:
                self._set_back(int(ids[index]), places[index])
        elif not self._picks and self._streamer.at_rest(knot):
            self._stand_by(knot, work_left=bool(in_reach.any()))

    def _stand_by(self, knot: int, work_left: bool) -> None:
        """Home keeps the nozzle out of the plants, and is a second place from which to try a blocked boll."""
        if not self._homeward:
            self._homeward = True
            if plan := self._planner.rest_at(self._streamer.committed(knot), self._arm.home):
                self._streamer.follow(plan)
        elif self._drive.stopped_at_row_end and not work_left:
            self._drive.finish_row()
            self._events.append(Event("row_finished", self._now))

    def _waiting(self, tracks: Tracks) -> tuple[Array, Array, Array]:
        """Ids, places and distances along the base's x of the bolls that are, or will come, in reach."""
        picker = self._config.picker
        here = self._drive.in_base(tracks.xyz, self._now)
        wanted = picker.workspace.holds(np.minimum(here, (picker.workspace.high[0], np.inf, np.inf)))
        wanted &= np.isin(tracks.class_ids, self._class_ids) & (tracks.last_seen >= (self._trusted_from or 0))
        wanted &= (tracks.size >= picker.min_size) & (tracks.size <= picker.max_size)
        wanted &= self._ledger.tries(tracks.ids, tracks.xyz) < TRIES
        for pick in self._picks:
            wanted &= (tracks.ids != pick.track_id) & (
                np.linalg.norm(tracks.xyz - pick.place, axis=1) >= picker.same_boll
            )
        self._setbacks = {track_id: entry for track_id, entry in self._setbacks.items() if track_id in tracks.ids}
        return tracks.ids[wanted], tracks.xyz[wanted], here[wanted, 0]

    def _course(self, place: Array) -> Course:
        return lambda knot: self._drive.in_base(place, knot * KNOT)

    def _set_back(self, track_id: int, place: Array) -> None:
        count = self._setbacks.get(track_id, (0, 0))[0] + 1
        self._setbacks[track_id] = (count, self._now + _SETBACK_WAIT)
        if count >= _MOST_SETBACKS:
            self._ledger.spend(track_id, place, TRIES)
            self._note("boll_unreachable", track_id, place)

    def _note(self, name: str, track_id: int, place: Array) -> None:
        self._events.append(Event(name, self._now, data={"track": track_id, "xyz": place.round(4).tolist()}))
