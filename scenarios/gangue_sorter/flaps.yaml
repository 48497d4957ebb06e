cell: gangue_sorter
about: Eight flaps on a light load. Under Gazebo they knock the lumps down by its physics.
set:
  sim.feed: {seconds: 2, rate: 10, length: [0.05, 0.2]}
  sim.drive: {stop_at: null}
  gates: {kind: flaps, count: 8, pitch: 0.125, open_delay_ms: 50, close_delay_ms: 5, min_pulse_ms: 110, margin: 0.02}
limits:
  gangue_removed: {min: 0.9}
  coal_lost: {max: 0.3}
