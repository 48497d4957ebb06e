cell: cotton_picker
about: The camera falls silent, and the machine stops.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 1.5, kind: lose_link, link: camera}
ends_in: stale_tracks
limits:
  reaction_s: {max: 0.55}
