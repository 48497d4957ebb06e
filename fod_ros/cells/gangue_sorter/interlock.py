"""What the guard allows a sorter, and what it makes of the PLC's state."""

from collections.abc import Sequence

from fod_ros.cells.gangue_sorter.config import SORTING, SorterConfig
from fod_ros.core.events import Event
from fod_ros.core.machine import Commands, Observation
from fod_ros.core.types import SECOND
from fod_ros.drivers.plc.host import PlcReport, Pulses
from fod_ros.drivers.plc.registers import WORD, Cause

# In periods of the watchdog.
_STARTS_WITHIN = 4
_CAUSES = {
    Cause.POWERED_UP: "It has restarted.",
    Cause.TOLD_TO: "Another program told it to.",
    Cause.NO_HEARTBEAT: "Our heartbeat did not reach it in time. Check the link, and this computer's load.",
    Cause.STOP_CIRCUIT: "The stop circuit opened.",
    Cause.BAD_MESSAGE: "It could not use a message. Compare its program with fod plc.",
    Cause.QUEUE_FULL: "Its queue of pulses was full.",
    Cause.TABLE_CHANGED: "Its gate table was changed or lost.",
}


def stopped(now: int, cause: int) -> Event:
    if cause == Cause.ENCODER:
        return Event("encoder_stalled", now)
    words = {int(known): text for known, text in _CAUSES.items()}
    return Event("plc_stopped", now, words.get(cause, f"It gives the cause {cause}."))


class SorterInterlock:
    """`bars` are reasons never to start a real PLC."""

    def __init__(self, config: SorterConfig, bars: Sequence[str]) -> None:
        self._config, self._bars = config, bars
        self._armed: tuple[int, int] | None = None

    def hear(self, reading: object) -> None:
        pass

    def objection(self, now: int, observation: Observation) -> str | None:
        plc = observation.latest(PlcReport)
        if self._bars and not plc.is_simulated:
            return " ".join(self._bars)
        if plc.is_running:
            return "The PLC is still running. If it stays so, another program is driving it."
        if not plc.has_our_table:
            return "The PLC has not taken the gate table. If it stays so, check its program against docs/deploying.md."
        return None if plc.is_acknowledging else "The PLC does not echo our heartbeat. Check its program and its link."

    def watch(self, now: int, observation: Observation) -> Event | None:
        plc = observation.latest(PlcReport)
        since, epoch = self._armed = self._armed or (now, plc.epoch)
        if plc.epoch != epoch:
            return stopped(now, plc.cause)
        if not plc.is_acknowledging:
            return Event("plc_not_following", now, "A heartbeat or a write was not acknowledged.")
        if (
            plc.is_running == self._config.sorter.dry_run
            and now - since > _STARTS_WITHIN * self._config.plc.watchdog * SECOND
        ):
            return Event("plc_not_following", now, f"It is {'running' if plc.is_running else 'not running'}.")
        return None

    def vet(self, now: int, commands: Commands, observation: Observation) -> Event | None:
        (order,) = commands.orders
        assert isinstance(order, Pulses) and self._armed
        lengths, problem = order.ends - order.starts, ""
        if self._config.sorter.dry_run and (order.run or len(order.gates)):
            problem = "a dry run may not start the PLC"
        elif ((order.gates < 0) | (order.gates >= self._config.gates.count)).any():
            problem = "there is no such gate"
        elif ((lengths <= 0) | (lengths >= WORD)).any():
            problem = f"a pulse must be from 1 to {WORD - 1} counts long"
        elif order.run and order.epoch != self._armed[1]:
            return stopped(now, observation.latest(PlcReport).cause)
        return Event("command_refused", now, f"Refused: {problem}.") if problem else None

    def stop(self, now: int, clock_is_sound: bool) -> Commands:
        self._armed = None
        return Commands(outputs={SORTING: False}, orders=(Pulses(),))
