"""Decisions, what they teach, and which question is next. `session.Session` is the whole of it for an app."""
