cell: cotton_picker
about: Half of the frames are lost and the rest come late. Their stamps are true, so nothing is misplaced.
seeds: [3]
set:
  platform.row_length: 0.6
faults:
  - {at: 0.5, kind: drop_frames, share: 0.5}
  - {at: 0.5, kind: late_frames, ms: 100}
limits:
  picked_share: {min: 0.85}
  position_rmse_m: {max: 0.006}
