cell: gangue_sorter
about: Everything to and from the PLC takes 30 ms longer. Pulses go by the count, so none moves.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.5, kind: delay_link, link: plc, ms: 30}
limits:
  gangue_removed: {min: 0.97}
  coal_lost: {max: 0.01}
  pulses_within_4mm: {min: 0.99}
