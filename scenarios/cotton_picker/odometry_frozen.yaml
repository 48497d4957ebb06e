cell: cotton_picker
about: The wheel encoders stop counting.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 0.8, kind: freeze, sensor: odometry}
ends_in: platform_not_following
limits:
  reaction_s: {max: 2.0}
