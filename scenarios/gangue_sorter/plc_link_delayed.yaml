cell: gangue_sorter
about: Everything to and from the PLC takes 300 ms longer.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: delay_link, link: plc, ms: 300}
ends_in: [stale_plc, stale_tracks]
limits:
  outputs_off_s: {max: 0.2}
