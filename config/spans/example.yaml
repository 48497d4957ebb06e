# An example span. A real machine does not arm on it. Places are metres along the conductor, from the near end.
format_version: 1
name: Example, 200 m
length: 200
sag: 5
diameter: 0.028
start: 1.0
fittings:
  - {kind: clamp, at: 0, length: 0.3}
  - {kind: damper, at: 2.5}
  - {kind: spacer, at: 40}
  - {kind: spacer, at: 80}
  - {kind: spacer, at: 120}
  - {kind: spacer, at: 160}
  - {kind: damper, at: 197.5}
  - {kind: clamp, at: 200, length: 0.3}
