"""Real texts with other names in them."""

from collections.abc import Callable

from homonym.records import Document


def rewritten(document: Document, rename: Callable[[str, str, bool], str]) -> Document:
    """`rename` is given a mention's label, its text, and whether it is the label's first in the document."""
    old, text, position, mentions, seen = document["text"], "", 0, [], set()
    for mention in sorted(document["mentions"], key=lambda each: each["start"]):
        if mention["start"] >= position:
            name = rename(mention["cluster"], old[mention["start"] : mention["end"]], mention["cluster"] not in seen)
            text, position = text + old[position : mention["start"]] + name, mention["end"]
            mentions.append(mention | {"start": len(text) - len(name), "end": len(text)})
            seen.add(mention["cluster"])
    return document | {"text": text + old[position:], "mentions": mentions}
