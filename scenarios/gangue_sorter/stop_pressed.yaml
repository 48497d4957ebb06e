cell: gangue_sorter
about: The stop circuit opens.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: press_stop}
ends_in: stop_circuit_open
limits:
  outputs_off_s: {max: 0.2}
