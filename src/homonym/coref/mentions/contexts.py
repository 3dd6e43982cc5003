"""From a batch of documents to the terms of their mentions."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.coref.mentions.keys import Keys, Words, is_function_word, spell
from homonym.coref.mentions.vectors import (
    DOCUMENT,
    FIELD_WORDS,
    FRAMES,
    ITEMS,
    NAME,
    NEARBY,
    TERM_BITS,
    VALUES,
    WORDS,
    Bags,
    terms_of,
    weigh_words,
)
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs, kernel
from homonym.kernels.hash_table import Tally, add, new_tally, reset
from homonym.names.finding.documents import chances_of_types, read_documents
from homonym.names.finding.finder import Reading, kinds_of_spans
from homonym.names.finding.tags import ANY_NAME
from homonym.records import Document, Mention, field_values
from homonym.storage.tables import Ragged, bounds_of, from_strings, group_rows, owners, positions, take, to_strings
from homonym.text.abbreviations import spell_out
from homonym.text.kinds import kind_of
from homonym.text.tokens import (
    AFTER_STOP,
    CAPITALISED,
    MIXED_CASE,
    PUNCTUATION,
    SINGLE_CHARACTER,
    Texts,
    Tokens,
    hash_strings,
    pack,
)

# Words on each side. Mentions that crowd a document get fewer, so that the work stays linear in its length.
_LEAST_REACH, _MOST_REACH = 24, 300
_NEARBY_REACH = 6
LONGEST_NAME, _LONGEST_WORD = 200, 40
_MOST_FIELD_TERMS, _MOST_NAME_WORDS = 200, 12
_NAMES_AT_A_TIME = 20_000
_CAPITAL_WEIGHT = 1.5
_WORD_DECAY = ((1 + np.arange(_MOST_REACH) / 12) ** -0.7).astype(np.float32)
_NEARBY_DECAY = ((1 + np.arange(_NEARBY_REACH) / 4) ** -0.7).astype(np.float32)
_MIX = 0x2545F4914F6CDD1D


class Mentions(NamedTuple):
    """What is kept of each mention that gets a cluster."""

    document: Longs  # a digest of its document
    start: Longs
    end: Longs
    exact: Longs  # its name's key
    text: Ragged
    name: Ragged
    document_id: Ragged  # as JSON
    types: Bytes  # the chance of each of the finder's TYPES, in 255ths
    own_type: Ragged  # the `type` that it gave, unless that is a spelling of one of the three kinds


class Vocabulary(NamedTuple):
    """A spelling for each term of the WORDS channel."""

    terms: Ints
    spellings: Ragged  # of code points


class _Stream(NamedTuple):
    """Weighted terms in reading order. A mention takes those from `low` to `left` and from `right` to `high`."""

    terms: Ints
    weights: Floats
    low: Longs
    left: Longs
    right: Longs
    high: Longs
    decay: Floats  # by distance from the mention


def extract(documents: Sequence[Document], reading: Reading) -> tuple[Mentions, Bags, Vocabulary]:
    mentions = [mention for document in documents for mention in document["mentions"]]
    owner = np.repeat(np.arange(len(documents)), [len(document["mentions"]) for document in documents])
    start = np.array([mention["start"] for mention in mentions], np.int64)
    end = np.array([mention["end"] for mention in mentions], np.int64)
    entities = [mention.get("entity") for mention in mentions]
    chosen = np.flatnonzero([entity is None for entity in entities])
    written = [[d["text"][m["start"] : m["end"]][:LONGEST_NAME] for m in d["mentions"]] for d in documents]
    names = [name for pair in zip(documents, written, strict=True) for name in spell_out(*pair)]
    words, keys = spell(pack(names))
    identity = keys.loose.copy()
    identity[np.delete(np.arange(len(mentions)), chosen)] = hash_strings([e for e in entities if e is not None])

    texts, tokens, unlinked = reading.texts, reading.tokens, [mentions[row] for row in chosen.tolist()]
    digests = np.array([_digest(document) for document in documents], np.int64)
    at = owner[chosen]
    first, last = texts.bounds[at] + start[chosen], texts.bounds[at] + end[chosen]
    context, vocabulary = _words(texts, tokens, at, first, last)
    own, banned = _own_terms(words, keys, chosen, digests[at], _frames(tokens, at, first, last))
    nearby = _nearby(identity, owner, texts.bounds[owner] + start, chosen)
    bags = _gather((context, nearby, _fields(documents, at), own), banned)
    ids = from_strings(json.dumps(document["id"]) for document in documents)
    kept = Mentions(
        digests[at],
        start[chosen],
        end[chosen],
        keys.exact[chosen],
        take(from_strings(text for part in written for text in part), chosen),
        take(from_strings(names), chosen),
        take(ids, at),
        _in_255ths(chances_of_types(reading, unlinked, first, last)),
        from_strings(map(_own_type, unlinked)),
    )
    return kept, bags, vocabulary


def with_types(mentions: Mentions) -> Mentions:
    """A state of format 1 has no types, and no text to find them in. Its names are then read by themselves."""
    if mentions.types.any() or not len(mentions.types):
        return mentions
    _, first, name = np.unique(mentions.exact, return_index=True, return_inverse=True)
    parts = []
    for rows in np.array_split(first, len(first) // _NAMES_AT_A_TIME + 1):
        reading = read_documents([{"text": text} for text in to_strings(take(mentions.name, rows))])
        parts.append(_in_255ths(kinds_of_spans(reading, reading.texts.bounds[:-1], reading.texts.bounds[1:])))
    return mentions._replace(types=np.concatenate(parts)[name])


def _in_255ths(chances: Floats) -> Bytes:
    return np.round(chances * 255).astype(np.uint8)


def _own_type(mention: Mention) -> str:
    given = mention.get("type")
    return given[:LONGEST_NAME] if isinstance(given, str) and not kind_of(given) & ANY_NAME else ""


def _digest(document: Document) -> int:
    content = json.dumps((document["id"], field_values(document))) + document["text"]
    return int.from_bytes(hashlib.sha256(content.encode("utf-8", "surrogatepass")).digest()[:8]) >> 1


def _frames(tokens: Tokens, owner: Longs, first: Longs, last: Longs) -> Ints:
    """The token before each mention, the one after, the two before and the two after, whatever they are."""
    left, right = np.searchsorted(tokens.end, first, "right"), np.searchsorted(tokens.start, last)
    places = np.stack([left - 1, right, left - 2, right + 1])
    inside = (places >= tokens.bounds[owner]) & (places < tokens.bounds[owner + 1])
    keys = np.append(tokens.bare, 0)[np.where(inside, places, -1)]
    keys[2:] += keys[:2] * _MIX
    return terms_of((keys + np.arange(1, 5)[:, None]) * _MIX >> 8, WORDS).T | np.int32(FRAMES << TERM_BITS)


def _words(texts: Texts, tokens: Tokens, owner: Longs, first: Longs, last: Longs) -> tuple[_Stream, Vocabulary]:
    kept = np.flatnonzero((tokens.shape > PUNCTUATION) & ~is_function_word(tokens.bare))
    start, end, shape, keys = tokens.start[kept], tokens.end[kept], tokens.shape[kept], tokens.bare[kept]
    bounds = np.searchsorted(start, texts.bounds)
    # In a script without spaces, a pair of characters stands in for a word.
    single = shape == SINGLE_CHARACTER
    pairs = np.flatnonzero(single[:-1] & single[1:] & (tokens.gap[kept][1:] == 0) & (end[:-1] == start[1:]))
    keys[pairs] = (keys[pairs] * _MIX + keys[pairs + 1]) >> 8
    terms = terms_of(keys, WORDS)
    capital = (shape >= CAPITALISED) & (shape <= MIXED_CASE) & (tokens.gap[kept] & AFTER_STOP == 0)
    weights = np.where(capital, np.float32(_CAPITAL_WEIGHT), np.float32(1))
    left = np.searchsorted(end, first, "right")
    right = np.maximum(np.searchsorted(start, last), left)
    reach = (np.diff(bounds)[owner] // np.bincount(owner, minlength=1)[owner]).clip(_LEAST_REACH, _MOST_REACH)
    low, high = np.maximum(left - reach, bounds[owner]), np.minimum(right + reach, bounds[owner + 1])
    end[pairs] = end[pairs + 1]
    distinct, sample = np.unique(terms, return_index=True)
    start, end = start[sample], np.minimum(end[sample], start[sample] + _LONGEST_WORD)
    spellings = Ragged(bounds_of(end - start), texts.characters[positions(start, end)])
    return _Stream(terms, weights, low, left, right, high, _WORD_DECAY), Vocabulary(distinct, spellings)


def _nearby(identity: Longs, owner: Longs, position: Longs, chosen: Longs) -> _Stream:
    order = np.argsort(position, kind="stable")
    place = np.argsort(order)[chosen]
    low = np.maximum(place - _NEARBY_REACH, np.searchsorted(owner, owner[chosen]))
    high = np.minimum(place + 1 + _NEARBY_REACH, np.searchsorted(owner, owner[chosen], "right"))
    weights = np.ones(len(order), np.float32)
    return _Stream(terms_of(identity[order], NEARBY), weights, low, place, place + 1, high, _NEARBY_DECAY)


def _fields(documents: Sequence[Document], owner: Longs) -> _Stream:
    rows = [
        (number, name, value, isinstance(document["fields"][name], list))
        for number, document in enumerate(documents)
        for name, value in sorted(field_values(document))
    ]
    source = np.array([row[0] for row in rows], np.int64)
    field = hash_strings([row[1] for row in rows])
    listed = np.array([row[3] for row in rows], np.bool_)
    words, keys = spell(values := pack([row[2] for row in rows]))
    value_of = owners(words.bounds)
    split = ~listed[value_of]
    terms = np.concatenate(
        [
            terms_of(keys.exact[listed], ITEMS),
            terms_of((keys.exact ^ field)[~listed], VALUES),
            terms_of((words.stem ^ field[value_of])[split], FIELD_WORDS),
        ]
    )
    sources = np.concatenate([source[listed], source[~listed], source[value_of][split]])
    bounds = group_rows(sources, len(documents))
    high = np.minimum(bounds[owner + 1], bounds[owner] + _MOST_FIELD_TERMS)
    weights = np.ones(len(terms), np.float32)
    weights[len(rows) :] = weigh_words(values.characters, words.start[split], words.end[split]) ** 2
    order = np.argsort(sources, kind="stable")
    return _flat(terms[order], bounds[owner], high)._replace(weights=weights[order])


def _own_terms(words: Words, keys: Keys, chosen: Longs, digests: Longs, frames: Ints) -> tuple[_Stream, _Stream]:
    """A mention's own name, document and frames, and the terms by which its name would pass for context."""
    end = words.bounds[chosen + 1]
    start = np.maximum(words.bounds[chosen], end - _MOST_NAME_WORDS)
    each = np.arange(len(chosen))
    own = _by_mention(
        len(chosen),
        (each, terms_of(digests, DOCUMENT)),
        (each, terms_of(keys.exact[chosen], NAME)),
        (np.repeat(each, frames.shape[1]), frames.ravel()),
    )
    banned = _by_mention(
        len(chosen),
        (np.repeat(each, end - start), terms_of(words.bare[positions(start, end)], WORDS)),
        (each, terms_of(keys.loose[chosen], NEARBY)),
        (each, terms_of(keys.exact[chosen], ITEMS)),
    )
    return own, banned


def _by_mention(count: int, *parts: tuple[Longs, Ints]) -> _Stream:
    owner, terms = map(np.concatenate, zip(*parts, strict=True))
    bounds = group_rows(owner, count)
    return _flat(terms[np.argsort(owner, kind="stable")], bounds[:-1], bounds[1:])


def _flat(terms: Ints, low: Longs, high: Longs) -> _Stream:
    return _Stream(terms, np.ones(len(terms), np.float32), low, low, low, high, np.ones(_MOST_FIELD_TERMS, np.float32))


def _gather(streams: Sequence[_Stream], banned: _Stream) -> Bags:
    streams = [banned, *streams]
    starts = bounds_of([len(stream.terms) for stream in streams])
    ranges = np.stack([np.column_stack(s[2:6]) + start for s, start in zip(streams, starts, strict=False)], axis=1)
    most = (ranges[:, :, 1::2] - ranges[:, :, ::2]).sum(axis=(1, 2))
    terms, weights = np.concatenate([s.terms for s in streams]), np.concatenate([s.weights for s in streams])
    decay = np.stack([np.resize(stream.decay, _MOST_REACH) for stream in streams])
    room = most.sum()
    bags = Bags(np.zeros(len(most) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
    _fill(terms, weights, ranges, decay, new_tally(most.max(initial=0)), bags)
    return bags._replace(terms=bags.terms[: bags.bounds[-1]], counts=bags.counts[: bags.bounds[-1]])


@kernel
def _fill(terms: Ints, weights: Floats, ranges: Longs, decay: Floats, tally: Tally, bags: Bags) -> None:
    """Sum each mention's terms from all streams, but for those that the first stream has."""
    end = skipped = 0
    for i in range(len(ranges)):
        reset(tally, len(tally.used))
        for stream in range(len(decay)):
            for side in range(2):
                low, high = ranges[i, stream, 2 * side], ranges[i, stream, 2 * side + 1]
                for entry in range(low, high):
                    add(tally, terms[entry], weights[entry] * decay[stream, entry - low if side else high - 1 - entry])
            if stream == 0:
                skipped = tally.size[0]
        for place in range(skipped, tally.size[0]):
            term, count = tally.keys[tally.used[place]], tally.sums[tally.used[place]]
            bags.terms[end] = term
            bags.counts[end] = math.log1p(2.0 * count) if term >> TERM_BITS < DOCUMENT else count
            end += 1
        bags.bounds[i + 1] = end
