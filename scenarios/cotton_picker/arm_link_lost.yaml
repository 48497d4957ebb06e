cell: cotton_picker
about: The arm's driver is cut off. Its last trajectory ends at rest.
duration: 4
set:
  platform.row_length: 0.8
  sim.perception: truth
faults:
  - {at: 1.6, kind: lose_link, link: arm}
ends_in: stale_joints
limits:
  reaction_s: {max: 0.3}
