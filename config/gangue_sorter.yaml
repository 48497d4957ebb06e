# The example sorter: a 1 m belt and 136 air nozzles. A file of your own needs only the keys that differ from this one.
# docs/configuration.md lists every key. Units are metres, seconds and radians, unless a key names another.

detector:
  model: coal

frames: {fixed: belt, base: conveyor}

camera:
  ranging: plane
  # An example: a real PLC is not started until fod calibrate belt has replaced it.
  mount: {xyz: [0, 0, 2.0], rpy: [3.141593, 0, -1.570796]}

gates:
  # An example too: see fod calibrate gate-distance.
  distance: 1.2

tracker: {gate: 0.01, confirm_frames: 2}

# With these, the outputs are off within 200 ms of a camera's or a link's failure.
guard: {image_timeout: 0.15, feedback_timeout: 0.12}

sim:
  camera: {width: 640, height: 416, horizontal_fov_deg: 30, rate: 25, latency_ms: 20}
  machine: {command_latency_ms: 5}
