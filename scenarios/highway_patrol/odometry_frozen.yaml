cell: highway_patrol
about: The odometry sticks. GPS shows it within 80 m, and takes over.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 10, kind: freeze, sensor: odometry}
limits:
  found_share: {min: 0.75}
  false_records: {max: 0}
  within_radius_share: {min: 0.9}
