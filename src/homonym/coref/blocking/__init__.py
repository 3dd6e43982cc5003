"""The few pairs that are worth scoring."""
