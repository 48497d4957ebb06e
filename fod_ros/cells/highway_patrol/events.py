"""The highway patrol's rows in the table of events."""

from fod_ros.core.events import Effect

FOUND, MILEPOST_SEEN, SEEN_AGAIN, MARKED = "debris_found", "milepost_seen", "seen_again", "find_marked"
CAPTURED, CALIBRATED, ROUTE = "captured", "calibration", "route"

EVENTS = {
    FOUND: (Effect.RECORD, "Debris."),
    MILEPOST_SEEN: (Effect.RECORD, "A milepost."),
    SEEN_AGAIN: (Effect.RECORD, "Seen again."),
    MARKED: (Effect.RECORD, "A find was marked."),
    ROUTE: (Effect.RECORD, "A stretch was patrolled."),
    CALIBRATED: (Effect.RECORD, "The cameras' calibration, for the captures that follow."),
    CAPTURED: (Effect.ROUTINE, "Captured."),
    "fix_lost": (Effect.NOTE, "There is no valid GPS fix. Finds are kept, but may not be placed."),
    "fix_regained": (Effect.NOTE, "There is a valid GPS fix again."),
    "odometry_ignored": (Effect.NOTE, "The odometry stands while the GPS drives, so it is ignored. Check its driver."),
    "simulated_model": (Effect.NOTE, "The model was trained only in simulation. Expect misses and false finds."),
    "road_unwatched": (
        Effect.FAULT,
        "The vehicle drives, and no usable frames come. Check the cameras, the detector and the localiser.",
    ),
}
