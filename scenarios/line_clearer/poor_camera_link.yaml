cell: line_clearer
about: Frames come late, and now and then one is lost. The work goes on.
config: one_kite.yaml
faults:
  - {at: 1, kind: late_frames, ms: 100}
  - {at: 2, kind: drop_frames, lasts: 0.2}
  - {at: 10, kind: drop_frames, lasts: 0.2}
limits:
  cleared_share: {min: 1}
