cell: cotton_picker
about: The stop button is pressed.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 2.0, kind: press_stop}
ends_in: stop_circuit_open
limits:
  reaction_s: {max: 0.04}
