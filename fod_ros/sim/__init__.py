"""Scenes, the worlds that run them, and the lockstep loop."""
