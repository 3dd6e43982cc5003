"""From results to what is handed on: an index of the entities, and a graph of who appears with whom."""
