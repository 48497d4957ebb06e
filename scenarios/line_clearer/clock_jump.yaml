cell: line_clearer
about: The clock jumps during a cut.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: clock_jump, ms: -400}
ends_in: clock_jumped
limits:
  reaction_s: {max: 0.05}
