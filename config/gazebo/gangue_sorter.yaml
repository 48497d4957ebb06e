# What Gazebo changes in the example: flaps, since it has no air, and a short, light feed.
# A flap lets go of a lump as soon as it begins to lift, so its closing delay is short.
gates: {kind: flaps, count: 8, pitch: 0.125, open_delay_ms: 50, close_delay_ms: 5, min_pulse_ms: 110, margin: 0.02}
sim:
  feed: {rate: 10, seconds: 6, length: [0.05, 0.2]}
  drive: {stop_at: null}
