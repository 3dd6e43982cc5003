"""What the ranker knows of each candidate."""
