"""Finding where a camera is on its robot."""
