"""Understanding names: their words, the role of each, and how two names align."""
