"""The distinct names of a collection: their words, what each says by itself, and the names that it may be a form of."""

import functools
from typing import NamedTuple

import numpy as np

from homonym.coref.blocking.neighbours import Neighbours, Search, nearest
from homonym.coref.mentions.contexts import Mentions
from homonym.coref.mentions.vectors import CHANNEL_COUNT, HASH_MASK, Vectors
from homonym.coref.ranges import Groups
from homonym.kernels.compiled import Floats, Ints, Longs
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
from homonym.names.words import ALL_CAPITALS, CAPITAL, CASELESS, Names
from homonym.runtime.workspace import Shared, Sink, Workspace
from homonym.storage.tables import bounds_of, group_rows, owners, positions, take, to_strings

RELATED_NAMES = 5
MEASURE = {name: column for column, name in enumerate(alignment.MEASURES)}
BY_SPELLING = np.eye(CHANNEL_COUNT, dtype=np.float32)[0]
_SIMILAR_NAMES = Search(BY_SPELLING, wanted=10, window=64)
_LEAST_SIMILARITY, _LEAST_AGREEMENT = 0.15, 0.2
# By the kind of a name's part: a word, a stem, an initial with the last word, the whole name, its initials.
_PART_WEIGHTS = np.array([1.0, 0.5, 0.5, 0.5, 0.3], np.float32)
_NICKNAME_WEIGHT = 0.6
_NAMES_PER_TASK = 3000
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
    vectors: Vectors  # of its parts
    related: Neighbours  # by the aligner's agreement
    fuller: Floats  # the mentions of the longer names that hold it
    features: Floats


def index_names(mentions: Mentions, name: Ints, space: Workspace) -> NameTable:
    parsed, counts, features = space.call(_describe, mentions, name)
    vectors, everyone = space.call(_vectors, parsed)
    similar, count = nearest(vectors, everyone, _SIMILAR_NAMES, space), len(counts)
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


def _describe(mentions: Mentions, name: Ints) -> tuple[Names, Ints, Floats]:
    """A name is read in its commonest spelling, and as the kind of name that most of its mentions are."""
    counts = np.bincount(name).astype(np.int32)
    spelling = hash_ranges(mentions.name.values.astype(np.uint32), mentions.name.bounds)
    _, first, uses = np.unique(spelling ^ mentions.exact, return_index=True, return_counts=True)
    first = first[np.lexsort((-uses, name[first]))]
    chosen = first[np.unique(name[first], return_index=True)[1]]
    kinds = sum(kind * (np.bincount(name, mentions.types[:, k]) > 160 * counts) for k, kind in enumerate(KINDS))
    parsed = parse_strings(to_strings(take(mentions.name, chosen)), np.asarray(kinds, np.uint8))
    parsed = parsed._replace(letters=parsed.letters[: (parsed.words["start"] + parsed.words["length"]).max(initial=0)])
    words, flags = parsed.words, parsed.words["flags"]
    frequency = (flags >> FREQUENCY_SHIFT & MOST_FREQUENT) / MOST_FREQUENT
    words["weight"] = 1 - 0.7 * frequency
    core, owner = words["role"] <= INITIAL, owners(parsed.bounds)
    length = np.bincount(owner, core, len(counts)).clip(1)
    least = np.ones(len(counts))
    np.minimum.at(least, owner[words["role"] == CORE], frequency[words["role"] == CORE])

    def share(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(owner, values * core, len(counts)) / length, np.float32)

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
    return parsed, counts, np.stack(features, axis=1, dtype=np.float32)


def _vectors(parsed: Names) -> tuple[Vectors, Groups]:
    """Names that share a part have a cosine above 0. Also all names, as one block."""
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
    vectors = Vectors(bounds[:-1], bounds[1:], cells.astype(np.int32), values.astype(np.float32))
    return vectors, Groups(bounds_of([count]), np.arange(count, dtype=np.int32))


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
