cell: highway_patrol
about: The receiver repeats one position as valid. Odometry shows that it is not, and bridges it.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 10, lasts: 8, kind: freeze, sensor: fix}
limits:
  found_share: {min: 0.9}
  false_records: {max: 0}
  duplicates: {max: 0}
  within_radius_share: {min: 0.9}
