"""The entities that a mention might mean."""
