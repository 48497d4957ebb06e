cell: cotton_picker
about: The camera is knocked by 3 degrees. Bolls are then missed and given up, but no limit is broken.
duration: 5
set:
  platform.row_length: 0.8
faults:
  - {at: 0.1, kind: knock_camera, rpy: [0.05, 0, 0]}
limits:
  position_rmse_m: {min: 0.02}
