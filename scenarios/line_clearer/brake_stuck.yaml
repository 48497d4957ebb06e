cell: line_clearer
about: The brake stays off, so the tool never moves.
config: one_kite.yaml
duration: 20
faults:
  - {at: 1.0, kind: stick, actuator: brake}
ends_in: brake_not_following
limits:
  reaction_s: {max: 5}
