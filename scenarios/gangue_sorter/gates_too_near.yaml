cell: gangue_sorter
about: The gates are so near the camera that some lumps are seen too late. They are counted, and no pulse strays.
worlds: mujoco
set:
  sim.feed: {seconds: 1.5}
  sim.perception: truth
  sim.drive.stop_at: null
  gates.distance: 0.3
  sorter.notice: 0.2
limits:
  late_lumps: {min: 3}
  coal_lost: {max: 0.01}
