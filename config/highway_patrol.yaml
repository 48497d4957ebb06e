# The example highway patrol. A file of your own needs only the keys that differ from this one.
# docs/configuration.md lists every key. Units are metres, seconds and radians.

detector:
  model: highway
  # Low, since several views and the height decide what is recorded.
  confidence: 0.2
  # From the horizon to 6 m ahead of this camera.
  region: [0, 0.45, 1, 0.85]

camera:
  frame: camera_left_optical_frame
  # An example: on the roof, 2 degrees down. A real patrol does not record until this is replaced by a measured pose.
  mount: {xyz: [2.31, 0.25, 1.92], rpy: [-1.6057, 0, -1.570796]}
  ranging: stereo
  min_range: 3
  max_range: 40

gps:
  antenna: [1.0, 0, 1.85]

guard:
  image_timeout: 1.5

journal:
  max_mb: 50000

ros:
  topics:
    image: camera/left/image_raw
    camera_info: camera/left/camera_info

sim:
  camera: {width: 1280, height: 720, horizontal_fov_deg: 70, baseline: 0.5}
