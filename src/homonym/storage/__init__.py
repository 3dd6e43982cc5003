"""Safe files, tables of arrays, and the folders that models and states are stored in."""
