cell: highway_patrol
about: Frames come late, and one in three never. The objects are still found.
worlds: mujoco
set:
  sim.perception: truth
  sim.road: {length: 400, objects_per_km: 40, stop: 0}
  sim.navigation.outage: 0
faults:
  - {at: 1, kind: drop_frames, share: 0.33}
  - {at: 1, kind: late_frames, ms: 300}
limits:
  found_share: {min: 0.9}
  false_records: {max: 0}
  duplicates: {max: 0}
  within_radius_share: {min: 0.9}
