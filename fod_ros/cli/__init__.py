"""The fod command."""
