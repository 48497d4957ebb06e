cell: line_clearer
about: The tool jams in mid-sweep.
config: one_kite.yaml
duration: 20
faults:
  - {at: 9.8, kind: stick, actuator: tool}
ends_in: arm_not_following
limits:
  reaction_s: {max: 1.0}
