"""The finder on documents: their mentions, the kinds of those, and what their annotations teach."""

from collections.abc import Iterable, Sequence

import numpy as np

from homonym.kernels.compiled import Bytes, Floats, Longs, UInts
from homonym.names.finding.adaptation import Adaptation, fit_adaptation, token_features
from homonym.names.finding.finder import Reading, find_names, kinds_of_spans, read, tag_scores
from homonym.names.finding.tags import ANY_NAME, KINDS, OUTSIDE, Spans, allow, spans_at
from homonym.records import PARTLY_MARKED, Document, Mention, needs_search, with_further_mentions
from homonym.storage.tables import group_rows
from homonym.text.kinds import NO_NAME, OTHER, kinds_of
from homonym.text.tokens import pack, tokenize

TYPES = ("person", "place", "organization", "other")


def read_documents(documents: Sequence[Document], adaptation: Adaptation | None = None) -> Reading:
    texts = pack([document["text"] for document in documents])
    return read(texts, tokenize(texts), adaptation)


def with_names(documents: Sequence[Document], reading: Reading) -> list[Document]:
    """A document without a `mentions` key, or a partly marked one, gets the names that are found in it."""
    if not any(map(needs_search, documents)):
        return list(documents)
    spans, tokens = find_names(reading), reading.tokens
    owner = np.searchsorted(tokens.bounds, spans.first, "right") - 1
    offset, bounds = reading.texts.bounds[owner], group_rows(owner, len(documents)).tolist()
    columns = tokens.start[spans.first] - offset, tokens.end[spans.stop - 1] - offset
    found = [{"start": start, "end": end} for start, end in zip(*(column.tolist() for column in columns), strict=True)]
    return [
        _with_found(document, found[bounds[i] : bounds[i + 1]]) if needs_search(document) else document
        for i, document in enumerate(documents)
    ]


def _with_found(document: Document, found: list[Mention]) -> Document:
    given = document.get("mentions")
    kept = {key: value for key, value in document.items() if key != PARTLY_MARKED}
    return kept | {"mentions": with_further_mentions(given, found) if given else found}


def chances_of_types(reading: Reading, mentions: Sequence[Mention], start: Longs, end: Longs) -> Floats:
    """A column for each of the TYPES. A `type` that a mention gives is believed."""
    chances, kinds = kinds_of_spans(reading, start, end), kinds_of(mentions)
    given = kinds[:, None] & np.array([*KINDS, OTHER | NO_NAME]) != 0
    chances = np.where(given.any(axis=1, keepdims=True), given * (chances + 1e-3), chances)
    return np.asarray(chances / chances.sum(axis=1, keepdims=True), np.float32)


def learn_names(batches: Iterable[Sequence[Document]]) -> Adaptation:
    """From documents in which all that should be found is marked. A mention without a `type` may be of any kind."""
    parts = []
    for documents in batches:
        reading = read_documents(documents)
        mentions = [mention for document in documents for mention in document["mentions"]]
        kinds, everything = kinds_of(mentions), np.ones(len(reading.tokens.start), np.bool_)
        kinds = np.where(kinds == NO_NAME, OTHER, np.where(kinds & ANY_NAME, kinds & ANY_NAME, ANY_NAME))
        allowed = allowed_tags(reading, documents, kinds, np.full(len(everything), 1 << OUTSIDE, np.uint32))
        parts.append(
            (token_features(reading.tokens, np.flatnonzero(everything)), tag_scores(reading, everything), allowed)
        )
    return fit_adaptation(*map(np.concatenate, zip(*parts, strict=True)))


def allowed_tags(reading: Reading, documents: Sequence[Document], kinds: Bytes | Longs, elsewhere: UInts) -> UInts:
    """A bit for each tag that a token may have, given the documents' mentions and a bit for each one's kinds."""
    offsets = np.repeat(reading.texts.bounds[:-1], [len(document["mentions"]) for document in documents])
    start, end = (np.array([m[key] for d in documents for m in d["mentions"]], np.int64) for key in ("start", "end"))
    spans = Spans(*spans_at(reading.tokens, start + offsets, end + offsets), kinds.astype(np.uint8))
    allow(reading.tokens, reading.words.facts[reading.words.form], spans, allowed := elsewhere.copy())
    return allowed
