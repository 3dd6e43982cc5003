"""The stored model: opening, writing and edits."""
