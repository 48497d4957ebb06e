cell: gangue_sorter
about: Images are stamped 15 ms after their exposure, which is 30 mm of belt, and the configuration says so.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.optics.stamp_delay_ms: 15
  belt.camera_delay_ms: 15
limits:
  gangue_removed: {min: 0.97}
  coal_lost: {max: 0.01}
  pulses_within_4mm: {min: 0.99}
