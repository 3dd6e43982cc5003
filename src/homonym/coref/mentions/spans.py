"""Which spans of a document are clustered."""

from homonym.records import Document, Mention


def open_mentions(document: Document) -> list[Mention]:
    """The mentions that get a cluster."""
    return [mention for mention in document["mentions"] if mention.get("entity") is None]
