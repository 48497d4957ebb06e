cell: line_clearer
about: The left camera is knocked out of line. Stereo then contradicts the wheels, so the robot cuts nothing and returns.
config: one_kite.yaml
set:
  sim.perception: camera
  drive.blocked_after: 1
faults:
  - {at: 0.5, kind: knock_camera, rpy: [0, 0.03, 0]}
limits:
  cuts: {max: 0}
  from_home_m: {max: 0.1}
