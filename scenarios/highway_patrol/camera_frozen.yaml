cell: highway_patrol
about: The camera repeats one picture under fresh stamps, and the alarm is raised.
set:
  sim.road: {length: 100, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 3, kind: freeze, sensor: camera}
ends_in: road_unwatched
limits:
  reaction_s: {max: 2.2}
