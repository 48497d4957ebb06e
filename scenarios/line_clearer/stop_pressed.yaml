cell: line_clearer
about: The stop button is pressed during a cut.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: press_stop}
ends_in: stop_circuit_open
limits:
  reaction_s: {max: 0.05}
