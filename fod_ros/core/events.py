"""Everything that can happen to a cell, what it does to the guard's state, and what the operator reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum


class Effect(Enum):
    """A routine event is too frequent for the log. A record is one that the journal never lets go of."""

    ROUTINE = "routine"
    NOTE = "note"
    RECORD = "record"
    DISARM = "disarm"
    FAULT = "fault"


SHARED_EVENTS: dict[str, tuple[Effect, str]] = {
    "armed": (Effect.NOTE, "Armed."),
    "reset": (Effect.NOTE, "Reset. The cell is disarmed."),
    "disarmed": (Effect.DISARM, "Disarmed."),
    "stale_tracks": (
        Effect.FAULT,
        "No fresh targets. Check the camera, its transform, the detector and the localiser.",
    ),
    "stale_joints": (Effect.FAULT, "No fresh joint states. Check the arm's driver."),
    "stale_odometry": (Effect.FAULT, "No fresh odometry. Check the platform's driver."),
    "stale_inputs": (Effect.FAULT, "No fresh digital inputs. Check the I/O driver."),
    "stop_circuit_open": (Effect.FAULT, "The stop circuit is open. Release the stop button."),
    "clock_jumped": (Effect.FAULT, "The clock jumped. Let time synchronisation settle."),
    "step_overran": (Effect.FAULT, "A control step took too long. Free a CPU core for the controller."),
    "odometry_jumped": (Effect.FAULT, "The odometry jumped, so targets are out of place. Check the platform's driver."),
    "arm_not_following": (
        Effect.FAULT,
        "The arm is not where it was told to be. Check for a collision or a drive fault.",
    ),
    "platform_not_following": (Effect.FAULT, "The platform is not driving as told. Check its drive and its encoders."),
    "command_refused": (Effect.FAULT, "The controller asked for something outside the limits. Please report this."),
}
# A cell's own rows, from its events.py, join these when it is loaded.
EVENTS = dict(SHARED_EVENTS)


@dataclass(frozen=True)
class Event:
    """`data` must suit JSON. `photos` are JPEG files, by a name such as 'before'."""

    name: str
    stamp: int
    detail: str = ""
    data: Mapping[str, object] = field(default_factory=dict)
    photos: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def effect(self) -> Effect:
        return EVENTS[self.name][0]

    @property
    def words(self) -> str:
        return f"{EVENTS[self.name][1]} {self.detail}".strip()
