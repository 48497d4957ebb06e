cell: highway_patrol
about: The camera falls silent while the vehicle drives, and the alarm is raised.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 6, kind: lose_link, link: camera}
ends_in: road_unwatched
limits:
  reaction_s: {max: 2}
