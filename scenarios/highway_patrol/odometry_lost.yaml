cell: highway_patrol
about: The odometry falls silent, and the patrol carries on by GPS.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 6, kind: lose_link, link: odometry}
limits:
  found_share: {min: 0.9}
  false_records: {max: 0}
  duplicates: {max: 0}
  within_radius_share: {min: 0.9}
  capture_spacing_m: {min: 1.9, max: 2.2}
