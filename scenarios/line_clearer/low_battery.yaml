cell: line_clearer
about: The battery is too small for the span and its gauge freezes. The robot turns back in time.
set:
  sim.perception: truth
  sim.span.placed: []
  battery.capacity_wh: 4
faults:
  - {at: 5, kind: freeze, sensor: battery}
limits:
  farthest_m: {min: 20, max: 100}
  from_home_m: {max: 0.1}
  charge_left: {min: 0.15}
