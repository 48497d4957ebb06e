cell: line_clearer
about: The cutter's relay welds shut. The second relay still turns the blade off.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: stick, actuator: cutter}
ends_in: cutter_not_following
limits:
  reaction_s: {max: 2.5}
