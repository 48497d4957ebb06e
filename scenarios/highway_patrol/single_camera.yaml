cell: highway_patrol
about: One camera and no odometry, as with a dashcam. Range comes from the road plane, and height from several views.
seeds: [2]
worlds: mujoco
set:
  camera.ranging: plane
  sim.road: {length: 200, objects_per_km: 60, vehicles: 2, stop: 0}
  sim.navigation: {odometry: false, gps_rate: 1, outage: 0}
limits:
  found_share: {min: 0.8}
  false_records: {max: 1}
  within_radius_share: {min: 0.9}
