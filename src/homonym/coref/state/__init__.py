"""A clustering that later runs add to."""
