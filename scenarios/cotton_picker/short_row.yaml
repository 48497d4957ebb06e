cell: cotton_picker
about: A short row at full speed is picked clean, and the bolls are placed to a few millimetres.
seeds: [1]
set:
  platform.row_length: 0.8
limits:
  picked_share: {min: 0.9}
  position_rmse_m: {max: 0.006}
