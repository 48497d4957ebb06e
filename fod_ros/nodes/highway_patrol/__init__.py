"""The highway patrol's nodes: a serial GPS driver, and its own detector and controller."""

IN_SIMULATION = ()
ON_A_MACHINE = ("gps",)
