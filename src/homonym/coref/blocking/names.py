"""The distinct names of a collection: their words, what each says by itself, and the names that it may be a form of."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from homonym.coref.blocking.neighbours import Neighbours, Search, nearest
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.vectors import CHANNEL_COUNT, HASH_MASK, Bags, Vectors
from homonym.coref.ranges import Groups
from homonym.kernels.compiled import Bytes, Floats, Ints, Longs
from homonym.kernels.hashing import hash_ranges
from homonym.learn.features import AGAINST, EITHER, FOR, Feature
from homonym.names import alignment
from homonym.names.finding.tags import KINDS
from homonym.names.lexicon import (
    EVERYDAY,
    FAMILY_NAME,
    FEMALE,
    FREQUENCY_SHIFT,
    GIVEN_NAME,
    MALE,
    MOST_FREQUENT,
    word_lists,
)
from homonym.names.pairing import MATCHED
from homonym.names.parsing import CORE, INITIAL, PERSONAL, TITLED, parse_strings
from homonym.names.parts import INITIALS, list_parts
from homonym.names.words import ALL_CAPITALS, CAPITAL, CASELESS, Names, Words
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import (
    Ragged,
    bounds_of,
    cut,
    distinct,
    group_rows,
    look_up,
    owners,
    positions,
    take,
    to_strings,
)

T = TypeVar("T")

RELATED_NAMES = 5
MEASURE = {name: column for column, name in enumerate(alignment.MEASURES)}
BY_SPELLING = np.eye(CHANNEL_COUNT, dtype=np.float32)[0]
_SIMILAR_NAMES = Search(BY_SPELLING, wanted=10, window=64)
_LEAST_SIMILARITY, _LEAST_AGREEMENT = 0.15, 0.2
# By the kind of a name's part: a word, a stem, an initial with the last word, the whole name, its initials.
_PART_WEIGHTS = np.array([1.0, 0.5, 0.5, 0.5, 0.3], np.float32)
_NICKNAME_WEIGHT = 0.6
_NAMES_PER_TASK, _NAMES_AT_A_TIME = 3000, 20_000
# A longer name with this share of a name's mentions counts half. One stray mention says little about hundreds.
_SLIGHT_SHARE = 0.1

NAME_FEATURES = (
    Feature("name_length", EITHER, "the log of its name's number of words"),
    Feature("lower_case", EITHER, "the share of those in lower case"),
    Feature("upper_case", EITHER, "the share in upper case"),
    Feature("word_length", EITHER, "their mean log length"),
    Feature("frequency", AGAINST, "their mean frequency in their language"),
    Feature("least_frequency", AGAINST, "the frequency of the rarest"),
    Feature("everyday_words", EITHER, "the share of everyday words"),
    Feature("given_names", AGAINST, "the share of known given names"),
    Feature("family_names", AGAINST, "the share of known family names"),
    Feature("initials", AGAINST, "the share of initials"),
    Feature("personal", AGAINST, "it looks like a person's name"),
    Feature("titled", EITHER, "it has a title"),
    Feature("male", EITHER, "its title or forename is a man's"),
    Feature("female", EITHER, "it is a woman's"),
)
RIVAL_FEATURES = (
    Feature("fuller_names", AGAINST, "the log of the number of longer names that hold its name"),
    Feature("fullest_share", FOR, "the commonest one's share of their mentions"),
)


class NameTable(NamedTuple):
    parsed: Names
    counts: Ints  # of each one's mentions
    vectors: Vectors  # of the parts that it shares with any other
    related: Neighbours  # by the aligner's agreement
    fuller: Floats  # the mentions of the longer names that hold it
    features: Floats


def index_names(mentions: Mentions, name: Ints, space: Workspace) -> NameTable:
    counts, chosen, kinds = space.call(choose_spellings, mentions, name)
    by_names = functools.partial(_by_names, space, count := len(counts))
    parsed, letters, features, parts = by_names(_describe, mentions.name, chosen, kinds)
    (words,) = by_names(_placed_words, parsed, letters.bounds)
    parsed, (parts,) = parsed._replace(words=words), by_names(_only, parts, space.call(_repeated, parts.terms))
    start, end, everyone = space.call(_as_one_block, parts.bounds)
    vectors = Vectors(start, end, parts.terms, parts.counts)
    similar = nearest(vectors, everyone, _SIMILAR_NAMES, space)
    sinks = (
        space.sink((count, RELATED_NAMES), np.int32),
        space.sink((count, RELATED_NAMES), np.float32),
        space.sink((count, 1 + len(RIVAL_FEATURES)), np.float32),
    )
    size = space.task_size(count, _NAMES_PER_TASK)
    task = functools.partial(_relate, space.share((parsed, counts, similar)), sinks, size)
    list(space.executor.map(task, range(0, count, size)))
    rows, agreement, rivals = map(space.collect, sinks)
    return NameTable(parsed, counts, vectors, Neighbours(rows, agreement), *space.call(_with_rivals, features, rivals))


def align(parsed: Names, first: Ints | Longs, second: Ints | Longs) -> Floats:
    """The aligner's MEASURES for each pair of names."""
    # Each pair's second name is a group of its own.
    bounds = np.column_stack([second, second + 1]).astype(np.int64).ravel()
    return alignment.align(parsed, parsed, bounds, first.astype(np.int64), 2 * np.arange(len(first))).measures


def choose_spellings(mentions: Mentions, name: Ints) -> tuple[Ints, Longs, Bytes]:
    """Each name's count, a mention with its commonest spelling, and the kind of name that most of its mentions are."""
    counts = np.bincount(name).astype(np.int32)
    pieces = (cut(mentions.name, low, low + _NAMES_AT_A_TIME) for low in range(0, len(name) or 1, _NAMES_AT_A_TIME))
    spelling = np.concatenate([hash_ranges(values.astype(np.uint32), bounds) for bounds, values in pieces])
    _, first, uses = np.unique(spelling ^ mentions.exact, return_index=True, return_counts=True)
    first = first[np.lexsort((-uses, name[first]))]
    chosen = first[np.unique(name[first], return_index=True)[1]]
    kinds = sum(kind * (np.bincount(name, mentions.types[:, k]) > 160 * counts) for k, kind in enumerate(KINDS))
    return counts, chosen, np.asarray(kinds, np.uint8)


def parts_of_names(written: Ragged, kinds: Bytes) -> Bags:
    """Names that share a part have a cosine above 0."""
    return _parts(_parse(written, kinds))


def _by_names(space: Workspace, count: int, function: Callable[..., T], *arguments: object) -> T:
    return space.by_rows(function, count, _NAMES_AT_A_TIME, *arguments)


def _parse(written: Ragged, kinds: Bytes) -> Names:
    parsed = parse_strings(to_strings(written), kinds)
    words = parsed.words
    words["weight"] = 1 - 0.7 * _frequency(words["flags"])
    return parsed._replace(letters=parsed.letters[: (words["start"] + words["length"]).max(initial=0)])


def _frequency(flags: Ints) -> Floats:
    return (flags >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT


def _describe(rows: slice, written: Ragged, chosen: Longs, kinds: Bytes) -> tuple[Names, Ragged, Floats, Bags]:
    """The names, where their letters end, their NAME_FEATURES and their parts."""
    parsed = _parse(take(written, chosen[rows]), kinds[rows])
    words, flags, count = parsed.words, parsed.words["flags"], len(parsed.traits)
    frequency = _frequency(flags)
    core, owner = words["role"] <= INITIAL, owners(parsed.bounds)
    length = np.bincount(owner, core, count).clip(1)
    least = np.ones(count)
    np.minimum.at(least, owner[words["role"] == CORE], frequency[words["role"] == CORE])

    def share(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(owner, values * core, count) / length, np.float32)

    features = [
        np.log(length.clip(1, 8)),
        share(flags & (CAPITAL | CASELESS) == 0),
        share(flags & ALL_CAPITALS != 0),
        share(np.log(words["length"].clip(1, 12)) / 2),
        share(frequency),
        least,
        *(share(flags & flag != 0) for flag in (EVERYDAY, GIVEN_NAME, FAMILY_NAME)),
        share(words["role"] == INITIAL),
        *(parsed.traits & trait != 0 for trait in (PERSONAL, TITLED, MALE, FEMALE)),
    ]
    letters = Ragged(bounds_of([len(parsed.letters)]), parsed.letters[:0])
    return parsed, letters, np.stack(features, axis=1, dtype=np.float32), _parts(parsed)


def _placed_words(rows: slice, parsed: Names, letters: Longs) -> tuple[Words]:
    """Their starts count from the first of all letters, and no longer from the first of their slice's."""
    words = parsed.words[parsed.bounds[rows.start] : parsed.bounds[rows.stop]].copy()
    words["start"] += letters[rows.start // _NAMES_AT_A_TIME]
    return (words,)


def _parts(parsed: Names) -> Bags:
    count, words, lists = len(parsed.traits), parsed.words, word_lists()
    parts = []
    for name, word, kind, key in (list_parts(parsed, asking=asking) for asking in (False, True)):
        is_acronym = (kind == INITIALS) & (np.diff(parsed.bounds)[name] == 1)
        weight = np.where(is_acronym, 1, _PART_WEIGHTS[kind]) * np.append(words["weight"], 1)[word]
        parts.append((name, key, weight))
    # A nickname and its full name both get the full name's key.
    key, owner = words["key"], owners(parsed.bounds)
    low, high = (np.searchsorted(lists.short_names, key, side) for side in ("left", "right"))
    full = np.isin(key, lists.full_names)
    for name, long in (owner[full], key[full]), (np.repeat(owner, high - low), lists.full_names[positions(low, high)]):
        parts.append((name, (long + 1).astype(np.int64), np.full(len(name), _NICKNAME_WEIGHT)))
    name, key, weight = map(np.concatenate, zip(*parts, strict=True))
    cells, first = np.unique(name << 32 | key & HASH_MASK, return_index=True)
    name, weight = name[first], weight[first]
    bounds, values = group_rows(name, count), weight / np.sqrt(np.bincount(name, weight**2))[name]
    return Bags(bounds, cells.astype(np.int32), values.astype(np.float32))


def _repeated(terms: Ints) -> Ints:
    ordered = np.sort(terms)
    return distinct(ordered[1:][ordered[1:] == ordered[:-1]])


def _only(rows: slice, parts: Bags, wanted: Ints) -> tuple[Bags]:
    """A part that only one name has relates it to none, and most are such."""
    bounds = parts.bounds[rows.start : rows.stop + 1]
    terms, values = parts.terms[bounds[0] : bounds[-1]], parts.counts[bounds[0] : bounds[-1]]
    kept = look_up(wanted, terms) >= 0
    return (Bags(bounds_of(kept)[bounds - bounds[0]], terms[kept], values[kept]),)


def _as_one_block(bounds: Longs) -> tuple[Longs, Longs, Groups]:
    return bounds[:-1], bounds[1:], Groups(bounds_of([len(bounds) - 1]), np.arange(len(bounds) - 1, dtype=np.int32))


def _relate(shared: Shared[tuple[Names, Ints, Neighbours]], sinks: tuple[Sink, ...], size: int, start: int) -> None:
    parsed, counts, similar = shared.open()
    others = similar.rows[start : start + size]
    row, place = np.nonzero(similar.similarity[start : start + size] >= _LEAST_SIMILARITY)
    forth, back = align(parsed, start + row, others[row, place]), align(parsed, others[row, place], start + row)
    agreement, fuller = np.zeros((2, *others.shape), np.float32)
    agreement[row, place] = np.maximum(forth[:, MEASURE["agreement"]], back[:, MEASURE["agreement"]])
    fuller[row, place] = counts[others[row, place]] * is_short_for(forth)
    # Among names that agree about as well, the commoner ones come first.
    best = np.argsort(-agreement * (1 + 0.05 * np.log(counts[others])), axis=1, kind="stable")[:, :RELATED_NAMES]
    agreement, total = np.take_along_axis(agreement, best, 1), fuller.sum(axis=1)
    slight = _SLIGHT_SHARE * counts[start : start + size]
    rivals = (fuller / (fuller + slight[:, None])).sum(axis=1)
    columns = (
        np.take_along_axis(others, best, 1),
        agreement * (agreement >= _LEAST_AGREEMENT),
        np.column_stack([total, np.log1p(rivals), fuller.max(axis=1) / (total + slight)]),
    )
    for sink, column in zip(sinks, columns, strict=True):
        with sink.rows(start, start + len(others)) as rows:
            rows[:] = column


def is_short_for(measures: Floats) -> Floats:
    """1 where the second name has all the first one's words and more, and nothing speaks against it."""
    whole, longer = measures[:, MEASURE["mention_whole"]] >= MATCHED, measures[:, MEASURE["name_whole"]] < MATCHED
    return (whole & longer & (measures[:, MEASURE["agreement"]] > 0.45)).astype(np.float32)


def _with_rivals(features: Floats, rivals: Floats) -> tuple[Floats, Floats]:
    return rivals[:, 0].copy(), np.hstack([features, rivals[:, 1:]])
