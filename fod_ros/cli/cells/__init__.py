"""Commands that serve one cell. Each module has `add_commands(app, calibrate)`."""
