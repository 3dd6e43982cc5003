"""Inputs cut into batches that any worker can read."""
