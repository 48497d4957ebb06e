"""The simulated conveyor: its lumps, its looks, its gates, and the scorer."""
