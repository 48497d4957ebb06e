cell: line_clearer
about: A clamp that the span file lacks hides the conductor. The robot stops short of it, and returns.
config: one_kite.yaml
set:
  sim.perception: camera
  sim.span: {placed: [], unlisted: [4.5]}
  drive.blocked_after: 1
limits:
  farthest_m: {min: 3, max: 4}
  from_home_m: {max: 0.1}
