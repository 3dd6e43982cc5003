"""How much one request may ask for. docs/server.md lists the same numbers."""

from collections.abc import Sequence

from homonym.errors import InputError
from homonym.records import Document, field_values

BODY_BYTES = 4_000_000
HEAD_BYTES = 1_000_000
QUERY_BYTES = 60_000
TURTLE_BYTES = 1_000_000
IRI_CHARACTERS = 1_000
DOCUMENTS = 1_000
CHARACTERS = 2_000_000
SPANS = 50_000
CANDIDATES = 200_000
TOP = 100
PROPERTIES = 100
# Explanations, clusters and longer rankings than this cost many times as much as links.
PLAIN_TOP = 2
DETAILED_CHARACTERS = 200_000
DETAILED_SPANS = 5_000

# Of all requests together.
HELD_BYTES = 32 * BODY_BYTES
OPEN_REQUESTS = 1_000
CONNECTIONS = 2_000

SECONDS_FOR_BODY = 60
# From a connection's start or a reply to the end of the next headers. A proxy or a client's pool gives up sooner.
SECONDS_BETWEEN_REQUESTS = 75


class Refusal(InputError):
    """Bad input that has a status of its own; any other InputError is a 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def at_most(found: int, limit: int, what: str) -> None:
    if found > limit:
        raise Refusal(413, f"The request has {found:,} {what}, and the limit is {limit:,}. Send it in smaller parts.")


def check_size(documents: Sequence[Document], *, detailed: bool) -> int:
    """Refuse too much work, and estimate the rest in characters of plain text."""
    at_most(len(documents), DOCUMENTS, "documents")
    purpose = " to rank, explain or resolve" if detailed else ""
    characters = sum(len(document["text"]) for document in documents)
    characters += sum(len(name) + len(value) for document in documents for name, value in field_values(document))
    at_most(characters, DETAILED_CHARACTERS if detailed else CHARACTERS, f"characters{purpose}")
    spans = [mention for document in documents for mention in document.get("mentions") or ()]
    at_most(len(spans), DETAILED_SPANS if detailed else SPANS, f"spans{purpose}")
    # Spans may overlap, so a short request could otherwise repeat its text thousands of times.
    covered = sum(span["end"] - span["start"] for span in spans)
    at_most(covered, CHARACTERS, "characters in its spans")
    candidates = sum(len(span.get("candidates") or ()) for span in spans)
    at_most(candidates, CANDIDATES, "candidates")
    return (characters + covered + 100 * len(documents) + 50 * len(spans) + 5 * candidates) * (5 if detailed else 1)
