# A short example, for fault trials. A real machine does not arm on it.
format_version: 1
name: Example, 30 m
length: 30
sag: 0.7
fittings:
  - {kind: clamp, at: 0, length: 0.3}
  - {kind: damper, at: 2.5}
  - {kind: spacer, at: 15}
  - {kind: damper, at: 27.5}
  - {kind: clamp, at: 30, length: 0.3}
