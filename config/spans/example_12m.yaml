# The shortest example, for Gazebo and for quick scenarios. A real machine does not arm on it.
format_version: 1
name: Example, 12 m
length: 12
sag: 0.25
fittings:
  - {kind: clamp, at: 0, length: 0.3}
  - {kind: damper, at: 2.0}
  - {kind: damper, at: 10.0}
  - {kind: clamp, at: 12, length: 0.3}
