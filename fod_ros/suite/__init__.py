"""Scenario files as regression tests: reading them, running them, and judging each run."""
