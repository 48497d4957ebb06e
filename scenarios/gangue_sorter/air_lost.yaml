cell: gangue_sorter
about: The gates stop working. The cell has no sensor for that, so the gangue stays in.
worlds: mujoco
set:
  sim.feed: {seconds: 1}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 0.5, kind: stick, actuator: gates}
limits:
  gangue_removed: {max: 0}
