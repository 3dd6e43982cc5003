"""Which spans of a document are clustered, and under what name."""

from homonym.records import Document, Mention
from homonym.text.abbreviations import find_abbreviations


def open_mentions(document: Document) -> list[Mention]:
    """The mentions that get a cluster."""
    return [mention for mention in document["mentions"] if mention.get("entity") is None]


def spell_out(document: Document, names: list[str]) -> list[str]:
    """The mentions' texts, with each abbreviation replaced where the document has `long form (LF)`."""
    text, mentions = document["text"], document["mentions"]
    if not any(text[mention["start"] - 1] == "(" for mention in mentions):
        return names
    by_end = {mention["end"]: name for mention, name in zip(mentions, names, strict=True)}
    defined = find_abbreviations(text, 0, len(text)).values()
    long_forms = {found.short: by_end[found.long_end] for found in defined if found.long_end in by_end}
    return [long_forms.get(name, name) for name in names]
