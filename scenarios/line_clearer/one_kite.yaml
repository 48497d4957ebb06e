# Not a scenario, but the configuration of those with faults. The robot drives until 5 s, and cuts from 9.6 to 11.2 s.
span_file: ../../config/spans/example_12m.yaml
sim:
  perception: truth
  span: {placed: [{kind: kite, at: 4.0}]}
  operator: {refuses: 0, late: 0, thinks: [0.5, 0.5]}
