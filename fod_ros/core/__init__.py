"""Types, geometry, settings and safety that every cell shares."""
