cell: line_clearer
about: The camera repeats one picture while the robot stands and cuts.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: freeze, sensor: camera}
ends_in: stale_tracks
limits:
  reaction_s: {max: 0.65}
