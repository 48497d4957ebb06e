"""Kinematics, trajectories and keep-out volumes for serial arms."""
