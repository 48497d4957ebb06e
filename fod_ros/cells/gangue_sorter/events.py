"""The gangue sorter's rows in the table of events."""

from fod_ros.core.events import Effect

EVENTS = {
    "lump": (Effect.ROUTINE, "Decided."),
    "tally": (Effect.ROUTINE, "Sorting."),
    "dry_run": (Effect.NOTE, "This is a dry run: lumps are decided and logged, and nothing fires."),
    "stale_plc": (Effect.FAULT, "The PLC does not answer. Check its link, plc.host, plc.port and the plc node's log."),
    "plc_stopped": (Effect.FAULT, "The PLC has stopped, with all outputs off."),
    "plc_not_following": (Effect.FAULT, "The PLC does not do as it is told. Compare its program with fod plc."),
    "encoder_stalled": (Effect.FAULT, "The encoder stopped counting on a moving belt. Check its wheel and its cable."),
}
