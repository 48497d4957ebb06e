cell: gangue_sorter
about: Everything is decided, and nothing fires.
worlds: mujoco
set:
  sim.feed: {seconds: 1}
  sim.perception: truth
  sim.drive.stop_at: null
  sorter.dry_run: true
limits:
  pulses: {max: 0}
  class_accuracy: {min: 0.99}
