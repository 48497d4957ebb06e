cell: line_clearer
about: The digital link lags by half a second during a cut.
config: one_kite.yaml
duration: 20
faults:
  - {at: 10, kind: delay_link, link: io, ms: 500}
ends_in: stale_inputs
limits:
  reaction_s: {max: 0.3}
