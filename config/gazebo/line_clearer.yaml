# What Gazebo changes in the example: a short span, to suit its slower rendering.
span_file: ../spans/example_12m.yaml
sim:
  span: {objects: 3, in_keep_out: 1, by_keep_out: 0, beside: 1, nest: false}
  operator: {late: 0}
