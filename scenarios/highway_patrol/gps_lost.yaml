cell: highway_patrol
about: The receiver falls silent for 200 m. Odometry bridges it, with larger radii.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 10, lasts: 9, kind: lose_link, link: gps}
limits:
  found_share: {min: 0.9}
  false_records: {max: 0}
  duplicates: {max: 0}
  within_radius_share: {min: 0.9}
  unplaced: {max: 0}
