cell: cotton_picker
about: The arm jams, and is not pushed further.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 1.0, kind: stick, actuator: arm}
ends_in: arm_not_following
limits:
  reaction_s: {max: 1.0}
