"""The sorter's logic: each lump is decided once, and becomes pulses between encoder counts."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from fod_ros.cells.gangue_sorter.aiming import Aiming
from fod_ros.cells.gangue_sorter.config import SORTING, SorterConfig
from fod_ros.cells.gangue_sorter.tracker import Lumps
from fod_ros.core.errors import InputError, choices
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Observation
from fod_ros.core.types import SECOND, Array
from fod_ros.drivers.plc.duty import Duty
from fod_ros.drivers.plc.host import PlcReport, Pulses
from fod_ros.drivers.plc.registers import WORD

# A lump still in view is decided this long before it would be too late, in s: three steps.
_LAST_CALL = 0.06
_TALLY_PERIOD = 5 * SECOND
# The least speed, in m/s, that pulses' times are reckoned with. The PLC rests its gates while the belt stands.
_CREEP = 0.5


class Sorter:
    def __init__(self, config: SorterConfig, classes: Sequence[str]) -> None:
        for name in config.sorter.eject:
            if name not in classes:
                raise InputError(f"sorter.eject: the model has no class '{name}'. {choices(name, classes)}")
        self._config, self._classes, gates = config, classes, config.gates
        self._is_ejected = np.isin(classes, config.sorter.eject)
        self._densities = np.array([config.sorter.densities.get(name, 0.0) for name in classes])
        self._aiming = Aiming(gates, spares_first=config.sorter.priority == "yield")
        self._distances = gates.each("distance")
        self._warning = config.sorter.notice + gates.each("open_delay_ms").max()
        self._duties = [Duty(share, gates.max_burst) for share in gates.each("max_duty").tolist()]
        # This outlasts a disarming, so that no lump is decided again after one.
        self._decided = np.empty(0, np.int64)
        self._grazed: dict[int, float] = {}
        self._pulses: list[Array] = []
        self._tallied_at: int | None = None

    def start(self, now: int, observation: Observation) -> str | None:
        lumps, self._plc = observation.latest(Lumps), observation.latest(PlcReport)
        self._began, self._tallied_at, self._grazed = now, None, {}
        passed = lumps.xyz[:, 0] + lumps.extent[:, 0] / 2 - observation.odometry.pose[0, 3] > self._distances.min()
        self._decided = np.union1d(self._decided, lumps.ids[passed])
        self._epoch, self._duties = self._plc.epoch, [Duty(each.share, each.burst) for each in self._duties]
        return None

    def step(self, now: int, observation: Observation) -> tuple[Commands, list[Event]]:
        lumps, odometry = observation.latest(Lumps), observation.odometry
        speed = max(-odometry.speed, 0.0)
        travel = speed * (now - odometry.stamp) / SECOND - odometry.pose[0, 3]
        prints = np.hstack((lumps.xyz[:, :2], lumps.extent / 2))
        room = self._distances.min() - self._config.gates.margin - travel - prints[:, 0] - prints[:, 2]
        is_decided = np.isin(lumps.ids, self._decided)
        is_due = ~is_decided & (lumps.is_final | (room < speed * (self._warning + _LAST_CALL)))
        self._decided, self._pulses = lumps.ids[is_decided | is_due], []
        due = np.flatnonzero(is_due)
        due = due[np.argsort(room[due], kind="stable")]
        events = self._tally(now, observation.latest(PlcReport), lumps)
        neighbours = self._neighbours(lumps, prints, due, speed)
        for row in due.tolist():
            outcome = "kept"
            if row in neighbours and room[row] < speed * self._warning:
                outcome = "late"
            elif row in neighbours:
                arrives = (now - self._began) / SECOND + room[row] / max(speed, _CREEP)
                outcome = self._fire(prints, lumps.ids, row, neighbours[row], speed, arrives)
            events.append(Event("lump", now, data=self._record(lumps, row, outcome)))
        order = Pulses()
        if not self._config.sorter.dry_run:
            order = Pulses(True, self._epoch, *(np.hstack(self._pulses) if self._pulses else ()))
        return Commands(outputs={SORTING: True}, orders=(order,)), events

    def _neighbours(self, lumps: Lumps, prints: Array, due: Array, speed: float) -> dict[int, Array]:
        """For each due lump that is to be ejected, the lumps to keep that its pulses could touch."""
        is_ejected = self._is_ejected[lumps.class_ids]
        targets, kept, reach = due[is_ejected[due]], np.flatnonzero(~is_ejected), self._aiming.reach(speed)
        if not len(targets):
            return {}
        radii = prints[targets, 2:].max(axis=1) + prints[kept, 2:].max(initial=0) + reach.max()
        found, neighbours = cKDTree(prints[kept, :2]).query_ball_point(prints[targets, :2], radii, p=np.inf), {}
        for row, some in zip(targets.tolist(), found, strict=True):
            near = kept[np.array(some, int)]
            gaps = np.abs(prints[near, :2] - prints[row, :2]) - prints[near, 2:] - prints[row, 2:]
            neighbours[row] = near[(gaps < reach).all(axis=1)]
        return neighbours

    def _fire(self, prints: Array, ids: Array, row: int, near: Array, speed: float, arrives: float) -> str:
        if not self._aiming.is_in_reach(prints[row]):
            return "out_of_reach"
        grazed = np.array([self._grazed.get(each, 0.0) for each in ids[near].tolist()])
        if not (aim := self._aiming.aim(prints[row], prints[near], grazed, speed)):
            return "spared"
        times = list(zip(aim.gates.tolist(), ((aim.fronts - aim.backs) / max(speed, _CREEP)).tolist(), strict=True))
        if not all(self._duties[gate].allows(arrives, seconds) for gate, seconds in times):
            return "over_duty"
        for gate, seconds in times:
            self._duties[gate].spend(arrives, seconds)
        self._grazed.update(zip(ids[near].tolist(), (grazed + aim.grazes).tolist(), strict=True))
        counts = (self._distances[aim.gates] - (aim.fronts, aim.backs)) / self._config.belt.metres_per_count
        self._pulses.append(np.vstack((aim.gates, np.floor(counts[0] + 0.5), np.floor(counts[1]) + 1)).astype(np.int64))
        return "would_fire" if self._config.sorter.dry_run else "fired"

    def _record(self, lumps: Lumps, row: int, outcome: str) -> dict[str, object]:
        (x, y, half_height), (along, across) = lumps.xyz[row].tolist(), lumps.extent[row].tolist()
        class_id = lumps.class_ids[row]
        return {
            "id": int(lumps.ids[row]),
            "class": self._classes[class_id],
            "outcome": outcome,
            "views": int(lumps.views[row]),
            "agreement": round(float(lumps.agreement[row]), 2),
            "xy": [round(x, 4), round(y, 4)],
            "extent": [round(along, 4), round(across, 4)],
            "kg": round(float(np.pi / 3 * along * across * half_height * self._densities[class_id]), 4),
        }

    def _tally(self, now: int, plc: PlcReport, lumps: Lumps) -> list[Event]:
        """Shows the journal that sorting went on, even with an empty belt, and what the PLC dropped meanwhile."""
        is_first = self._tallied_at is None
        dropped = {key: (getattr(plc, key) - getattr(self._plc, key)) % WORD for key in ("late", "over_duty")}
        if self._tallied_at is not None and now - self._tallied_at < _TALLY_PERIOD and not any(dropped.values()):
            return []
        self._tallied_at, self._plc, present = now, plc, set(lumps.ids.tolist())
        self._grazed = {key: share for key, share in self._grazed.items() if key in present}
        data = {"shift_starts": list(self._config.sorter.shift_starts), "dropped_pulses": dropped}
        return [Event("dry_run", now)] * (is_first and self._config.sorter.dry_run) + [Event("tally", now, data=data)]
