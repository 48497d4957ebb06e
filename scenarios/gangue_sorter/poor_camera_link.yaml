cell: gangue_sorter
about: One frame is lost, and later every frame is 30 ms late.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.3, lasts: 0.04, kind: drop_frames}
  - {at: 1.8, kind: late_frames, ms: 30}
limits:
  gangue_removed: {min: 0.97}
  coal_lost: {max: 0.01}
