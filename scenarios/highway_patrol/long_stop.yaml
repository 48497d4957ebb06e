cell: highway_patrol
about: Two minutes at a standstill with no odometry, while the GPS wanders by 4 m. Nothing is captured meanwhile.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 200, stop: 120}
  sim.navigation: {odometry: false, gps_error: 4, gps_rate: 1, outage: 0}
limits:
  captures: {max: 135}
