"""Linked mentions as flat arrays: each one's outcomes with their probabilities, and what it can be compared by."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import MISSED
from homonym.linking.candidates.rows import row_keys
from homonym.linking.linker import OUTCOMES
from homonym.records import Document
from homonym.reviewing.rules import fold
from homonym.storage.tables import Ragged, bounds_of, concatenate, owners, take
from homonym.text.tokens import PUNCTUATION, hash_strings, pack, tokenize
from homonym.text.years import years_of

Signatures = NDArray[np.uint64]  # a set of keys in each row, as a bit for each

_WORDS_AROUND, _NAMES_AROUND, _SIGNATURE_WORDS = 12, 4, 4
_STEM, _SHORTEST_WORD = 5, 4  # letters
_WORD = re.compile(r"[^\W_]+")
_ONLY_NIL: Any = np.array([MISSED, NIL]), np.array([0.0, 1.0]), 1.0


class Sheet(NamedTuple):
    entity: Ragged  # each mention's candidates in order, then MISSED, then NIL
    probability: Ragged
    detection: Doubles
    is_open: Bools  # whether the linker answered it, and not an editor
    has_list: Bools
    document: Longs  # a key of its text
    start: Longs
    year: Longs
    spelling: Longs
    name: Longs  # the same for all spellings of a name
    stem: Longs  # of its longest word
    length: Longs  # in words
    before: Longs
    after: Longs
    letters: Signatures  # of its own trigrams
    words: Signatures  # of those around it
    company: Signatures  # of the names around it

    @property
    def bounds(self) -> Longs:
        return self.entity.bounds

    def take(self, rows: Longs) -> "Sheet":
        return Sheet(*(take(column, rows) for column in self))


def join_sheets(sheets: Sequence[Sheet]) -> Sheet:
    filled = [sheet for sheet in sheets if len(sheet.start)] or sheets[:1]
    return filled[0] if len(filled) == 1 else Sheet(*map(concatenate, zip(*filled, strict=True)))


def read_sheet(documents: Sequence[Document]) -> Sheet:
    """Takes the OUTCOMES off the mentions."""
    mentions = [mention for document in documents for mention in document["mentions"]]
    document = owners(bounds_of([len(each["mentions"]) for each in documents]))
    outcomes = [mention.pop(OUTCOMES, _ONLY_NIL) for mention in mentions]
    bounds = bounds_of([len(each[0]) for each in outcomes])
    entity, probability = (np.concatenate([_ONLY_NIL[i][:0], *(each[i] for each in outcomes)]) for i in (0, 1))
    order = np.argsort(row_keys(owners(bounds), entity), kind="stable")

    numbers: dict[str, int] = {}
    written = (each["text"][m["start"] : m["end"]] for each in documents for m in each["mentions"])
    spelling = np.array([numbers.setdefault(text, len(numbers)) for text in written], np.int64)
    folded = list(map(fold, numbers))
    words = [_WORD.findall(name) or [name] for name in folded]
    name = hash_strings(folded)[spelling]
    start, end = (np.array([mention[key] for mention in mentions], np.int64) for key in ("start", "end"))
    return Sheet(
        entity=Ragged(bounds, entity[order]),
        probability=Ragged(bounds, probability[order]),
        detection=np.array([each[2] for each in outcomes], np.float64),
        is_open=np.array([each is not _ONLY_NIL for each in outcomes], bool),
        has_list=np.array([mention.get("candidates") is not None for mention in mentions], bool),
        document=hash_strings([each["text"] for each in documents])[document],
        start=start,
        year=years_of(documents).astype(np.int64)[document],
        spelling=hash_strings(list(numbers))[spelling],
        name=name,
        stem=hash_strings([max(reversed(each), key=len)[:_STEM] for each in words])[spelling],
        length=np.array(list(map(len, words)), np.int64)[spelling],
        letters=_trigrams(folded)[spelling],
        company=_company(name, document),
        **_surroundings(documents, document, start, end),
    )


def likeness(first: Signatures, second: Signatures) -> NDArray[Any]:
    """The cosine of two sets."""
    shared, one, other = (
        np.bitwise_count(each).sum(axis=1, dtype=np.float32) for each in (first & second, first, second)
    )
    return shared / np.sqrt(np.maximum(one * other, 1))  # type: ignore[no-any-return]


def _mark(signatures: Signatures, rows: Longs, keys: Longs) -> None:
    bit = (keys >> 8) % (64 * _SIGNATURE_WORDS)
    np.bitwise_or.at(signatures.reshape(-1), rows * _SIGNATURE_WORDS + (bit >> 6), 1 << (bit & 63).astype(np.uint64))


def _trigrams(names: list[str]) -> Signatures:
    characters, bounds = pack([f" {name} " for name in names])
    owner, letters = owners(bounds), characters.astype(np.int64)
    keys = ((letters[:-2] * 1_000_003 + letters[1:-1]) * 1_000_003 + letters[2:]) * 0x1E3779B97F4A7C15 >> 40
    signatures, within = np.zeros((len(names), _SIGNATURE_WORDS), np.uint64), owner[:-2] == owner[2:]
    _mark(signatures, owner[:-2][within], keys[within])
    return signatures


def _company(name: Longs, document: Longs) -> Signatures:
    signatures, rows = np.zeros((len(name), _SIGNATURE_WORDS), np.uint64), np.arange(len(name))
    for shift in range(-_NAMES_AROUND, _NAMES_AROUND + 1):
        other = np.clip(rows + shift, 0, len(name) - 1)
        beside = (document[other] == document) & (name[other] != name)
        _mark(signatures, rows[beside], name[other[beside]])
    return signatures


def _surroundings(documents: Sequence[Document], document: Longs, start: Longs, end: Longs) -> dict[str, Any]:
    texts = pack([each["text"] for each in documents])
    tokens, offset = tokenize(texts), texts.bounds[document]
    first, stop = np.searchsorted(tokens.end, start + offset, "right"), np.searchsorted(tokens.start, end + offset)
    low, high = tokens.bounds[document], tokens.bounds[document + 1]
    word, rows = np.append(tokens.word, 0), np.arange(len(start))
    tells = np.append((tokens.shape != PUNCTUATION) & (tokens.end - tokens.start >= _SHORTEST_WORD), False)
    signatures = np.zeros((len(start), _SIGNATURE_WORDS), np.uint64)
    for shift in range(_WORDS_AROUND):
        for token in (first - 1 - shift, stop + shift):
            token = np.where((low <= token) & (token < high), token, -1)
            _mark(signatures, rows[tells[token]], word[token[tells[token]]])
    return {"before": word[first - 1] * (first > low), "after": word[stop] * (stop < high), "words": signatures}
