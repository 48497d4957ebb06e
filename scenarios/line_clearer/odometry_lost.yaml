cell: line_clearer
about: The drive's link is lost on the move. The brake stops the robot.
config: one_kite.yaml
duration: 20
faults:
  - {at: 1.0, kind: lose_link, link: drive}
ends_in: stale_odometry
limits:
  reaction_s: {max: 0.3}
