cell: gangue_sorter
about: The camera is cut off.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: lose_link, link: camera}
ends_in: stale_tracks
limits:
  outputs_off_s: {max: 0.2}
