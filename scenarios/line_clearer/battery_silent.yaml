cell: line_clearer
about: The battery stops reporting.
config: one_kite.yaml
duration: 20
faults:
  - {at: 1.0, kind: lose_link, link: battery}
ends_in: stale_battery
limits:
  reaction_s: {max: 3.1}
