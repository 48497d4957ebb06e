cell: cotton_picker
about: The camera repeats one picture under fresh stamps while the platform drives.
duration: 4
set:
  platform.row_length: 0.8
faults:
  - {at: 1.0, kind: freeze, sensor: camera}
ends_in: stale_tracks
limits:
  reaction_s: {max: 0.7}
