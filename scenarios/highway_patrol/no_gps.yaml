cell: highway_patrol
about: There is never a fix. Objects are kept, and marked as not placed.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 0, kind: lose_link, link: gps}
limits:
  found_share: {min: 0.9}
  unplaced: {min: 14}
