"""Networks, losses, the trainer and export. The only package that imports torch."""
