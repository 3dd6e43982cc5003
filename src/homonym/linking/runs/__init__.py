"""Linking a stream of documents on an executor."""
