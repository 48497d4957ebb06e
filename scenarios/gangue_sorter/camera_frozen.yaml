cell: gangue_sorter
about: The camera repeats one picture under fresh stamps.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: freeze, sensor: camera}
ends_in: stale_tracks
limits:
  outputs_off_s: {max: 0.2}
