"""Candidates by parts: the entities with a name that a mention may be a form of."""

import itertools
from typing import NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Bytes, Floats, Longs
from homonym.linking.batch import Batch, Mentions
from homonym.linking.lexicon import Lexicon
from homonym.names.alignment import MEASURES, Alignments, align
from homonym.names.parsing import parse_strings
from homonym.names.parts import INITIAL_AND_LAST, INITIALS, STEM, WHOLE_NAME, WHOLE_WORD, list_parts
from homonym.names.spans import TITLES, widen
from homonym.names.words import Names
from homonym.storage.tables import Ragged, bounds_of, distinct, group_bounds, owners

AGREEMENT, IDENTICAL, MAIN_NAME = (list(MEASURES).index(name) for name in ("agreement", "identical", "main_name"))

# The most bearers that are looked at, by the kind of part.
_MOST = np.zeros(5, np.int64)
_MOST[[WHOLE_NAME, WHOLE_WORD, INITIAL_AND_LAST, STEM, INITIALS]] = 5000, 5000, 300, 300, 60
# One word of a longer name is enough if it is rare. Otherwise a second one must agree.
_RARE, _MOST_OF_ONE_WORD = 25, 600
_LEAST_AGREEMENT, _MARGIN = 0.25, 0.35
_PAIRS_AT_ONCE = 100_000
_BEARER = np.dtype([("entity", "i4"), ("agreement", "f4"), ("sameness", "u1")])


class Named(NamedTuple):
    """The mentions' distinct names, each with the titles, initials and suffix around it."""

    names: Names
    number: Longs  # each mention's name
    widened: Bools  # whether that is more than what its aliases were looked up by
    bearers: Longs  # of each word
    keys: list[tuple[str, int]]  # each name's text and kind


class Bearers(NamedTuple):
    """Pairs of a name, or a mention, and an entity. They are sorted."""

    owner: Longs
    entity: Longs
    agreement: Floats
    sameness: Bytes  # 2 for the entity's own name, word for word; 1 for another of its names


def parse_mentions(lexicon: Lexicon, batch: Batch, mentions: Mentions, long_forms: dict[int, str]) -> Named:
    tokens, spans = batch.tokens, mentions.spans
    first, stop = widen(batch.texts.characters, tokens, spans.first, spans.stop, TITLES)
    widened, texts = (first < spans.first) | (stop > spans.stop), list(mentions.names)
    wider = np.flatnonzero(widened)
    wider_texts = batch.slices(tokens.start[first[wider]], tokens.end[stop[wider] - 1])
    for mention, text in itertools.chain(zip(wider.tolist(), wider_texts, strict=True), long_forms.items()):
        texts[mention] = text
    numbers: dict[str, int] = {}
    text_number = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int64)
    keys, number = np.unique(text_number << 8 | mentions.kind, return_inverse=True)
    texts, kinds = list(map(list(numbers).__getitem__, (keys >> 8).tolist())), (keys & 255).astype(np.uint8)
    names = parse_strings(texts, kinds)
    return Named(names, number, widened, lexicon.weigh(names), list(zip(texts, kinds.tolist(), strict=True)))


def align_entities(
    lexicon: Lexicon, names: Names, name: Longs, entity: Longs, least: float = 0, margin: float = 1
) -> Alignments:
    (theirs, groups), group = lexicon.parsed(entity)
    return align(names, theirs, groups, name, group, least, margin)


def find_bearers(lexicon: Lexicon, named: Named, wanted: Longs) -> Bearers:
    """For each wanted name, the entities that agree with it best."""
    keys = list(map(named.keys.__getitem__, wanted.tolist()))
    bounds, found = lexicon.found_bearers.recall(keys, _BEARER, lambda new: _search(lexicon, named.names, wanted[new]))
    return Bearers(wanted[owners(bounds)], found["entity"].astype(np.int64), found["agreement"], found["sameness"])


def _search(lexicon: Lexicon, names: Names, chosen: Longs) -> Ragged:
    parts, wanted = list_parts(names, asking=True), np.bincount(chosen, minlength=len(names.traits)) > 0
    count = np.zeros(len(parts.key), np.int64)
    asked = np.flatnonzero(wanted[parts.name])
    count[asked] = lexicon.count_bearers(parts.key[asked])
    is_long = np.bincount(parts.name, parts.kind == WHOLE_NAME, len(wanted)) > 0
    of_many = is_long[parts.name] & (parts.word >= 0)
    count[count > np.where(of_many, _MOST_OF_ONE_WORD, _MOST[parts.kind])] = 0
    asked = np.flatnonzero(count)
    # A name's parts stay together.
    before = bounds_of(np.bincount(parts.name, count, len(wanted)).astype(np.int64))[parts.name[asked]]
    found = []
    for some in np.split(asked, group_bounds(before // _PAIRS_AT_ONCE)[1:-1]):
        place, entity = lexicon.bearers(parts.key[some])
        part = some[place]
        keys = parts.name[part] << 32 | entity
        enough = ~of_many[part] | (count[part] <= _RARE)
        by_word = distinct(keys[~enough] << 5 | (parts.word - names.bounds[parts.name])[part[~enough]]) >> 5
        keys = distinct(np.append(keys[enough], by_word[1:][by_word[1:] == by_word[:-1]]))
        found.append(_best(lexicon, names, keys >> 32, keys & 0xFFFFFFFF))
    name, *columns = map(np.concatenate, zip(*found, strict=True))
    return Ragged(bounds_of(np.bincount(name, minlength=len(wanted))[chosen]), np.rec.fromarrays(columns, _BEARER))


def _best(lexicon: Lexicon, names: Names, name: Longs, entity: Longs) -> Bearers:
    measures = align_entities(lexicon, names, name, entity, _LEAST_AGREEMENT, _MARGIN).measures
    agreement, best = measures[:, AGREEMENT], np.zeros(len(names.traits), np.float32)
    np.maximum.at(best, name, agreement)
    kept = agreement >= np.maximum(best[name] - _MARGIN, _LEAST_AGREEMENT)
    sameness = measures[kept, IDENTICAL] * (1 + measures[kept, MAIN_NAME])
    return Bearers(name[kept], entity[kept], agreement[kept], sameness.astype(np.uint8))
