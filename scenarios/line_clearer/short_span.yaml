cell: line_clearer
about: A 12 m span with the real detector and stereo.
set:
  span_file: ../../config/spans/example_12m.yaml
  sim.span: {objects: 2, in_keep_out: 1, by_keep_out: 0, beside: 1, nest: false, tough_share: 0}
  sim.operator: {refuses: 0, late: 0}
limits:
  found_share: {min: 1}
  cleared_share: {min: 0.9}
  from_home_m: {max: 0.1}
