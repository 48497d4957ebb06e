"""Labelled photos and the metrics computed on them."""
