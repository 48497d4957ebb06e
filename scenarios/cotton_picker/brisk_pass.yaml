cell: cotton_picker
about: With few bolls the platform keeps its speed, at which every millisecond of unnoticed latency misplaces them.
seeds: [2]
duration: 3
set:
  platform: {row_length: 1.2, max_speed: 0.3, acceleration: 0.4}
  sim.row: {start: 0.7, bolls_per_metre: 6}
limits:
  position_rmse_m: {max: 0.006}
