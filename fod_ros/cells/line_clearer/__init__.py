"""The power-line clearer: it rides a conductor, finds what hangs there, and cuts what an operator approves."""
