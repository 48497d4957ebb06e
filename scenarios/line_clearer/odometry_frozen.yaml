cell: line_clearer
about: The odometry repeats itself on the move.
config: one_kite.yaml
duration: 20
faults:
  - {at: 1.0, kind: freeze, sensor: odometry}
ends_in: platform_not_following
limits:
  reaction_s: {max: 0.6}
