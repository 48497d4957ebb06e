cell: gangue_sorter
about: Nothing more comes from the controller. The PLC's watchdog turns the outputs off.
worlds: mujoco
set:
  sim.feed: {seconds: 2}
  sim.perception: truth
  sim.drive.stop_at: null
faults:
  - {at: 1.9, kind: lose_link, link: controller}
ends_in: plc_stopped
limits:
  outputs_off_s: {max: 0.2}
