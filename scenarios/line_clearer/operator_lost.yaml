cell: line_clearer
about: The operator's link is lost during a cut.
config: one_kite.yaml
duration: 20
faults:
  - {at: 9.7, kind: lose_link, link: operator}
ends_in: operator_link_lost
limits:
  reaction_s: {max: 1.1}
