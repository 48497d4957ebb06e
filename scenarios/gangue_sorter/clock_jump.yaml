cell: gangue_sorter
about: The controller's clock is set back by a second.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: clock_jump, ms: -1000}
ends_in: clock_jumped
limits:
  outputs_off_s: {max: 0.2}
