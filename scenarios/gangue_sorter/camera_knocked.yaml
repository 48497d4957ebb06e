cell: gangue_sorter
about: The camera is turned by 0.2° on its mount, which is 7 mm on the belt. Large lumps still go.
worlds: mujoco
set:
  sim.feed: {seconds: 1}
  sim.drive.stop_at: null
faults:
  - {at: 0.5, kind: knock_camera, rpy: [0.0035, 0, 0]}
limits:
  gangue_removed: {min: 0.95}
  pulses_within_4mm: {max: 0.5}
