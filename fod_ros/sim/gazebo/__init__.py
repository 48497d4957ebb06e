"""Gazebo as a world: its install, the files that it is given, and the process that steps it."""
