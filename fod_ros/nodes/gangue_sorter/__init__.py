"""The gangue sorter's own nodes. Its PLC driver runs in simulation too, against the simulator's software PLC."""

IN_SIMULATION = ON_A_MACHINE = ("plc",)
# Only in a simulation: where its PLC listens, and the time up to which the driver has polled that.
PLC_PORT, PLC_POLLED = "plc/port", "plc/polled"
