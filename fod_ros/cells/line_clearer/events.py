"""The line clearer's rows in the table of events."""

from fod_ros.core.events import Effect

EVENTS = {
    "patrol_started": (Effect.RECORD, "The patrol has begun."),
    "object_found": (Effect.RECORD, "Found an object."),
    "approval_requested": (Effect.RECORD, "May this object be cut? Look at it with fod approve."),
    "approval_given": (Effect.RECORD, "The cut is approved."),
    "approval_refused": (Effect.RECORD, "The cut is refused."),
    "approval_void": (Effect.RECORD, "An approval or its request no longer holds."),
    "cut_started": (Effect.RECORD, "The blade is on."),
    "cut_failed": (Effect.RECORD, "The object is still there after the cut."),
    "object_removed": (Effect.RECORD, "The object is gone."),
    "object_left": (Effect.RECORD, "The object is left."),
    "position_fixed": (Effect.NOTE, "The odometry was corrected at a fitting."),
    "fitting_unexpected": (Effect.NOTE, "A fitting was sensed where the span file has none. Check it, and drive.slip."),
    "turned_back": (Effect.RECORD, "Returning."),
    "patrol_finished": (Effect.DISARM, "The robot is back at its start."),
    "stale_battery": (Effect.FAULT, "No fresh battery state. Check the battery's driver."),
    "operator_link_lost": (Effect.FAULT, "The operator's heartbeat has stopped. Check the radio and the console."),
    "brake_not_following": (Effect.FAULT, "The brake is not as it was told to be. Check it, and its switch."),
    "cutter_not_following": (Effect.FAULT, "The cutter is not as it was told to be. Check its relay."),
}
