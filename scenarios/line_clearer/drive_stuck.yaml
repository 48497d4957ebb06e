cell: line_clearer
about: The drive keeps its speed, whatever it is told.
config: one_kite.yaml
duration: 20
faults:
  - {at: 1.0, kind: stick, actuator: drive}
ends_in: platform_not_following
limits:
  reaction_s: {max: 3.5}
