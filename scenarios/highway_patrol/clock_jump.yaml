cell: highway_patrol
about: The clock is set back by a second. The alarm is raised; a real patrol then resumes by itself.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 6, kind: clock_jump, ms: -1000}
ends_in: clock_jumped
limits:
  reaction_s: {max: 0.04}
