"""Matching whole names, such as the cells of a column, to a list or to each other."""
