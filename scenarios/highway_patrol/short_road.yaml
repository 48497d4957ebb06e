cell: highway_patrol
about: A short, crowded road. The objects are found once each and placed, and the decoys are not.
seeds: [1]
set:
  sim.road: {length: 120, objects_per_km: 100, decoys_per_km: 150, milepost_spacing: 50, vehicles: 2, stop: 2}
  sim.navigation.outage: 1
limits:
  found_share: {min: 0.9}
  false_records: {max: 0}
  duplicates: {max: 0}
  within_radius_share: {min: 0.9}
  capture_spacing_m: {min: 1.95, max: 2.05}
