# The example cotton picker. A file of your own needs only the keys that differ from this one.
# docs/configuration.md lists every key. Units are metres, seconds and radians.

detector:
  model: cotton
  # A box that is mostly green has a leaf or an unripe boll in front, which depth would take for the target.
  max_green_share: 0.6

camera:
  # An example: a real machine does not arm until this is replaced by a measured pose.
  mount: {xyz: [0.42, 0.10, 0.65], rpy: [-1.570796, 0, 0]}

arm:
  urdf: cotton_picker
  tip: nozzle
  home: [0, 1.6, -2.35, 0.75]
  keep_out:
    - {low: [-3, -3, -1], high: [3, 3, 0.26]}         # the ground, up to the deck
    - {low: [0.36, 0.03, 0], high: [0.48, 0.12, 0.70]}  # the camera's mast

picker:
  workspace: {low: [-0.40, 0.44, 0.42], high: [0.28, 1.02, 0.88]}

platform:
  max_speed: 0.18
  row_length: 4.2
