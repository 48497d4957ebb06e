# What Gazebo changes in the example: a shorter row, to suit its slower rendering.
platform:
  row_length: 1.4
