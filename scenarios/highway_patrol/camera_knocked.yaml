cell: highway_patrol
about: The left camera is knocked by half a degree, so the pair no longer matches. Heights come from several views.
seeds: [3]
worlds: mujoco
set:
  sim.road: {length: 120, objects_per_km: 100, vehicles: 0, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 1, kind: knock_camera, rpy: [0.009, 0, 0]}
limits:
  found_share: {min: 0.75}
  false_records: {max: 0}
