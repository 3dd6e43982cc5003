"""Aliases and their senses: which entities a name stands for, how often, and whether it is usually a link at all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homonym.kb.corpus import Corpus
from homonym.kb.index import KeyIndex, decode_counts, encode_counts
from homonym.kb.shards import ANNOTATED, LISTED, NIL, UNLABELLED
from homonym.kernels.compiled import Bools, Bytes, Floats, Ints, Longs, UInts, kernel
from homonym.kernels.hashing import combine
from homonym.records import Entity
from homonym.storage.tables import Ragged, Table, bounds_of, distinct, group_bounds, group_sums, owners, ranks, take
from homonym.text.names import spell, uninverted, without_legal_form, without_qualifier
from homonym.text.tokens import (
    CAPITALISED,
    LOWER_CASE,
    MIXED_CASE,
    RECASED,
    UPPER_CASE,
    Texts,
    Tokens,
    tokenize,
    tokenize_ranges,
)

# How a name is written. ANY_CASE is for text that is all in one case.
IN_LOWER_CASE, WITH_CAPITALS, IN_UPPER_CASE, ANY_CASE = range(4)
CASES = 3
IN_ANNOTATIONS = 3  # the column of a sense's counts after those by case

# Where a sense comes from, apart from links; then how its name is written. A DISTINCTIVE name is no everyday word
# even when in lower case. One that is never WORDLIKE is an acronym, such as `ALL`.
NAME, SYNONYM, SHORTENED, LISTING, DISTINCTIVE, WORDLIKE = (1 << bit for bit in range(6))
_DISTINCTIVE_LENGTH = 8

# What each origin is worth, in links.
_PSEUDO_LINKS = np.array(
    [0.5 if o & NAME else 0.3 if o & SYNONYM else 0.1 if o & (SHORTENED | LISTING) else 0 for o in range(256)], "f4"
)


class Aliases(NamedTuple):
    index: KeyIndex  # type: ignore[assignment]
    prefixes: Bytes  # a bit set of the keys that a longer alias starts with
    link_probability: Bytes  # (aliases, 4): by case, in 255ths
    seen: NDArray[np.uint16]  # documents in which the alias occurs
    nil: NDArray[np.uint16]  # mentions of something outside the KB
    senses: Longs  # the bounds of each alias's senses, most frequent first
    entity: Ints
    counts: NDArray[np.uint16]  # (senses, 4): mentions by case, then those in annotated documents
    origin: Bytes

    @property
    def spotter(self) -> "Spotter":
        return Spotter(self.index, self.prefixes, self.link_probability, self.seen)

    def links(self, senses: Longs | slice) -> Floats:
        return all_links(decode_counts(self.counts[senses]))

    def weights(self, senses: Longs | slice) -> Floats:
        return sense_weights(self.links(senses), self.origin[senses])


class Spotter(NamedTuple):
    """What a kernel needs to find aliases in text. None of it is ever packed."""

    index: KeyIndex  # type: ignore[assignment]
    prefixes: Bytes
    link_probability: Bytes
    seen: NDArray[np.uint16]


class Names(NamedTuple):
    """What identifies each of several names."""

    key: Longs
    case: Bytes
    prefixes: Longs  # for each token, the key of the name up to it


def all_links(counts: Floats) -> Floats:
    """Of each sense, in whatever case. NumPy's own sum along short rows is ten times slower."""
    return counts[:, 0] + counts[:, 1] + counts[:, 2]


def sense_weights(links: Floats, origin: Bytes) -> Floats:
    """Proportional to the prior p(entity | alias)."""
    return links + _PSEUDO_LINKS[origin]  # type: ignore[no-any-return]


def open_aliases(table: Table) -> Aliases:
    senses = table["senses"]
    return Aliases(
        KeyIndex(table["key"], table["directory"]),
        table["prefixes"],
        table["link_probability"],
        table["seen"],
        table["nil"],
        table["sense_bounds"],
        senses["entity"],
        senses["counts"],
        senses["origin"],
    )


def identify(tokens: Tokens) -> Names:
    count = len(tokens.bounds) - 1
    names = Names(np.zeros(count, np.int64), np.zeros(count, np.uint8), np.empty(len(tokens.start), np.int64))
    _identify(tokens, names)
    return names


@kernel
def case_of(shapes: int, gap: int) -> int:
    """`shapes` has a bit for the shape of each of the name's tokens."""
    if gap & RECASED:
        return ANY_CASE
    if not shapes & (1 << CAPITALISED | 1 << UPPER_CASE | 1 << MIXED_CASE):
        return IN_LOWER_CASE
    return (
        WITH_CAPITALS if shapes & (1 << LOWER_CASE | 1 << MIXED_CASE) or not shapes & 1 << UPPER_CASE else IN_UPPER_CASE
    )


def name_forms(entity: Entity, flags: int) -> list[tuple[str, int]]:
    """The aliases that an entity's record gives, each with its origin."""
    name = entity["name"] if flags & LISTED else entity["name"].replace("_", " ")
    forms = [(name, NAME)]
    if "aliases" in entity:
        forms += [(alias, SYNONYM) for alias in entity["aliases"] or ()]
    for form, _ in list(forms):
        if (short := without_qualifier(form)) != form:
            forms.append((short, SHORTENED))
        if flags & LISTED and (firm := without_legal_form(short)) != short:
            forms.append((firm, SHORTENED))
        elif ", " in short:
            forms.append((uninverted(short), SYNONYM) if flags & LISTED else (short.partition(", ")[0], SHORTENED))
    return forms


def count_names(names: Texts, entity: Longs, origin: Bytes | Sequence[int], spelled: bool) -> Table:
    """Runs of the senses that come from titles and lists."""
    return _count(names.characters, tokenize(names), entity, np.array(origin, np.uint8), None, spelled)


def count_anchors(corpus: Corpus, spelled: bool) -> Table:
    """Runs of the senses that a shard's mentions attest."""
    labelled = np.flatnonzero(corpus.entity != UNLABELLED)
    tokens = tokenize_ranges(corpus.texts.characters, corpus.start[labelled], corpus.end[labelled])
    origin = np.zeros(len(labelled), np.uint8)
    return _count(corpus.texts.characters, tokens, corpus.entity[labelled], origin, corpus.kind, spelled)


def merge_senses(run: Table, present: Bools, fame: Sequence[Floats], most: int | None, fewest: int) -> Table:
    """Some aliases, each with its `most` frequent senses of those with a name or `fewest` links."""
    senses = _sum_duplicates(take(run, np.flatnonzero(_live(run, present))))
    links = senses["counts"][:, :CASES].sum(axis=1)
    kept = np.flatnonzero((links >= fewest) | (_PSEUDO_LINKS[senses["origin"]] > 0))
    senses, links = take(senses, kept), links[kept]
    bounds = group_bounds(senses["key"])
    known = senses["entity"] != NIL
    weight = np.where(known, links + _PSEUDO_LINKS[senses["origin"]], -1)
    tie_break = np.zeros(len(known))
    tie_break[known] = sum(measure[senses["entity"][known]] for measure in fame)
    order = np.lexsort((-tie_break, -weight, owners(bounds)))
    chosen = known[order] if most is None else known[order] & (ranks(bounds) < most)
    order = order[chosen]
    return {
        "key": senses["key"][bounds[:-1]],
        "spelling": take(senses["spelling"], bounds[:-1]),
        "nil": encode_counts(group_sums(np.where(known, 0, links), bounds)),
        "origin": np.bitwise_or.reduceat(senses["origin"], bounds[:-1]) if len(known) else senses["origin"],
        "sense_count": group_sums(chosen, bounds),
        "senses": {
            "entity": senses["entity"][order],
            "counts": encode_counts(senses["counts"][order]),
            "origin": senses["origin"][order],
        },
    }


def link_probabilities(origin: Bytes, seen: Longs, linked: Longs) -> Table:
    """By case, the share of the alias's documents that link it, smoothed towards what its origin suggests."""
    expected = np.where(origin & (NAME | SYNONYM), 0.85, np.where(origin & SHORTENED, 0.7, 0.4))
    overall = (linked.sum(axis=1) + expected) / (seen.sum(axis=1) + 1)
    suggested = np.repeat(overall[:, None], CASES, axis=1)
    suggested[:, IN_LOWER_CASE] *= np.where(origin & DISTINCTIVE, 1, 0.2)
    suggested[:, WITH_CAPITALS] *= np.where(origin & (DISTINCTIVE | WORDLIKE), 1, 0.2)
    by_case = np.column_stack([(linked + suggested) / (seen + 1), overall])
    return {"link_probability": np.rint(255 * by_case).astype(np.uint8), "seen": encode_counts(seen.sum(axis=1))}


def prefix_bits(aliases: int) -> Bytes:
    return np.zeros(2 * aliases + 8, np.uint8)


def mark_prefixes(bits: Bytes, keys: Longs) -> None:
    np.bitwise_or.at(bits, ((keys >> 32) * len(bits)) >> 31, (1 << (keys & 7)).astype(np.uint8))


def _live(run: Table, present: Bools) -> Bools:
    live = run["entity"] == NIL
    live[~live] = present[run["entity"][~live]]
    return live  # type: ignore[no-any-return]


def _count(characters: UInts, tokens: Tokens, entity: Longs, origin: Bytes, kind: int | None, spelled: bool) -> Table:
    names, count = identify(tokens), len(entity)
    counts = np.zeros((count, CASES + 1), np.int64)
    if kind is not None:
        counts[np.arange(count), names.case] = 1
        counts[:, IN_ANNOTATIONS] = kind == ANNOTATED
    letters = group_sums(tokens.end - tokens.start, tokens.bounds)
    words = np.diff(tokens.bounds)
    distinctive = (words > 1) | (letters >= _DISTINCTIVE_LENGTH) | ((names.case == IN_LOWER_CASE) & (letters > 1))
    run = {
        "key": names.key,
        "entity": entity.astype(np.int32),
        "counts": counts,
        "origin": origin | (distinctive * DISTINCTIVE | (names.case != IN_UPPER_CASE) * WORDLIKE).astype(np.uint8),
        "spelling": spell(characters, tokens) if spelled else Ragged(bounds_of([0] * count), np.zeros(0, np.uint16)),
    }
    is_prefix = np.ones(len(tokens.start), bool)
    is_prefix[tokens.bounds[1:][words > 0] - 1] = False
    return {"senses": _sum_duplicates(take(run, np.flatnonzero(words))), "prefixes": names.prefixes[is_prefix]}


def _sum_duplicates(run: Table) -> Table:
    """One row for each pair of alias and entity, sorted."""
    order = np.lexsort((run["entity"], run["key"]))
    bounds = distinct(np.append(group_bounds(run["key"][order]), group_bounds(run["entity"][order])))
    merged: Table = take(run, order[bounds[:-1]])
    merged["counts"] = group_sums(run["counts"][order], bounds)
    if len(order):
        merged["origin"] = np.bitwise_or.reduceat(run["origin"][order], bounds[:-1])
    return merged


@kernel
def _identify(tokens: Tokens, names: Names) -> None:
    for name in range(len(names.key)):
        key, shapes = 0, 0
        for token in range(tokens.bounds[name], tokens.bounds[name + 1]):
            key = names.prefixes[token] = combine(key, tokens.word[token])
            shapes |= 1 << int(np.int64(tokens.shape[token]))
        names.key[name], names.case[name] = key, case_of(shapes, 0)
