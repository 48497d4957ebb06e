cell: cotton_picker
about: The controller's clock is set back by a second in the middle of a pick.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 1.7, kind: clock_jump, ms: -1000}
ends_in: clock_jumped
limits:
  reaction_s: {max: 0.04}
