"""Running tasks: threads and Dask, scratch space, resuming, memory and progress."""
