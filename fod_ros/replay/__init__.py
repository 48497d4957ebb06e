"""Bags: reading them, writing them, and running a detector or a whole cell on them. Needs no ROS."""
