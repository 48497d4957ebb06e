cell: line_clearer
about: The camera falls silent during a cut. The blade goes off.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: lose_link, link: camera}
ends_in: stale_tracks
limits:
  reaction_s: {max: 0.65}
