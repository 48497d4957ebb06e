# What Gazebo changes in the example: a short, crowded road, to suit its slower rendering.
sim:
  road: {length: 160, speed_kmh: 50, objects_per_km: 125, milepost_spacing: 50, vehicles: 2, stop: 2}
  navigation: {outage: 2}
