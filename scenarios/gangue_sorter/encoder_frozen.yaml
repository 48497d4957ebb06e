cell: gangue_sorter
about: The encoder stops counting at full speed.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: freeze, sensor: encoder}
ends_in: encoder_stalled
limits:
  outputs_off_s: {max: 0.2}
