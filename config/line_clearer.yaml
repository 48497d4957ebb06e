# The example line clearer. A file of your own needs only the keys that differ from this one.
# docs/configuration.md lists every key. Units are metres, seconds and radians.

# An example: a real machine does not arm until this names a span of your own.
span_file: spans/example.yaml

detector:
  model: powerline
  # Below the model's own: a box must also get a range, three times over, and a person sees it before any cut.
  confidence: 0.45

camera:
  ranging: stereo
  # An example: a real machine does not arm until this is replaced by a measured pose.
  mount: {xyz: [0.22, 0.06, 0.30], rpy: [-1.87, 0, -1.570796]}
  min_range: 0.6
  max_range: 5.5

tracker:
  gate: 0.3
  confirm_frames: 3

guard:
  image_timeout: 0.6

# The tool: three slides, along x, y and z. At home it is stowed.
arm:
  urdf: line_clearer
  tip: blade
  home: [0, 0, 0]
  max_velocity: 0.9
  max_acceleration: 4
  max_jerk: 50
  max_following_error: 0.04

sim:
  camera: {width: 384, height: 288, horizontal_fov_deg: 70, rate: 5, baseline: 0.12}
