"""Devices, in core types."""
