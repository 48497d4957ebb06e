"""The cotton picker's rows in the table of events."""

from fod_ros.core.events import Effect

EVENTS = {
    "row_finished": (Effect.DISARM, "The row is finished."),
    "boll_picked": (Effect.NOTE, "Picked a boll."),
    "boll_missed": (Effect.NOTE, "No boll was sensed. It will be tried once more."),
    "boll_abandoned": (Effect.NOTE, "No boll was sensed on the second try. It is left."),
    "boll_unreachable": (Effect.NOTE, "No safe path leads to a boll. It is left."),
}
