"""The record of what a cell decided and why it stopped."""
