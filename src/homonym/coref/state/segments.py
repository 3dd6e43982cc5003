"""A state's mentions lie in segments, which never change. A later one may revise an earlier one's verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.coref.mentions.contexts import Mentions, Vocabulary
from homonym.coref.mentions.corpus import join, merge_vocabularies, select
from homonym.coref.mentions.vectors import Bags
from homonym.coref.state.index import Index, Postings, index_of
from homonym.kernels.compiled import Floats, Longs
from homonym.runtime.workspace import Workspace
from homonym.storage.tables import bounds_of, distinct, look_up

# A segment is joined to the ones after it unless it is so many times as large as they are, and has so many mentions.
_RATIO, _LEAST_SIZE = 4, 5000


class Verdicts(NamedTuple):
    """What was decided about each mention."""

    key: Longs
    cluster: Longs  # its id, or NO_ID before its first run
    confidence: Floats
    best: Floats


class Revisions(NamedTuple):
    rows: Longs  # in rising order
    cluster: Longs
    confidence: Floats
    best: Floats


class Segment(NamedTuple):
    mentions: Mentions
    bags: Bags
    vocabulary: Vocabulary
    verdicts: Verdicts
    revisions: Revisions
    lookup: Index | None = None


def no_revisions() -> Revisions:
    return Revisions(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0, np.float32))


def row_bounds(segments: Sequence[Segment]) -> Longs:
    return bounds_of([len(segment.verdicts.key) for segment in segments])


def by_segment(segments: Sequence[Segment], rows: Longs) -> list[tuple[Segment, Longs]]:
    """Rising rows of the state, as rows of each segment."""
    bounds = row_bounds(segments)
    if len(rows) and not 0 <= rows[0] <= rows[-1] < bounds[-1]:
        raise IndexError("a row lies outside the state")
    shares = np.split(rows, np.searchsorted(rows, bounds[1:-1]))
    return [(segment, share - first) for segment, share, first in zip(segments, shares, bounds, strict=False)]


def verdicts_at(segments: Sequence[Segment], rows: Longs) -> Verdicts:
    """The present ones, for rising rows."""
    verdicts = join([select(segment.verdicts, share) for segment, share in by_segment(segments, rows)])
    for segment in segments:
        found = look_up(segment.revisions.rows, rows)
        _revise(verdicts, np.flatnonzero(found >= 0), select(segment.revisions, found[found >= 0]))
    return verdicts


def members_of(segments: Sequence[Segment], clusters: Longs) -> tuple[Longs, Verdicts]:
    """The rows that these clusters have now."""
    rows = distinct(np.concatenate([each.lookup.clusters.rows_of(clusters) for each in segments if each.lookup]))
    verdicts = verdicts_at(segments, rows)
    kept = np.flatnonzero(np.isin(verdicts.cluster, clusters))
    return rows[kept], select(verdicts, kept)


def lasting(segments: Sequence[Segment]) -> int:
    """How many stay as they are when the last is added. A mention is thus written again only a few times."""
    sizes = [len(segment.verdicts.key) + len(segment.revisions.rows) // _RATIO for segment in segments]
    count = len(sizes) - 1
    while count and sizes[count - 1] < max(_RATIO * sum(sizes[count:]), _LEAST_SIZE):
        count -= 1
    return count


def joined(segments: Sequence[Segment], first: int, space: Workspace) -> Segment:
    """As one, without an index. `first` is the row of their first mention."""
    if len(segments) == 1:
        return segments[0]._replace(lookup=None)
    mentions, bags, verdicts = space.stack([space.share((s.mentions, s.bags, s.verdicts)) for s in segments])
    vocabulary = merge_vocabularies([space.share(segment.vocabulary) for segment in segments], space)
    revisions = tuple(segment.revisions for segment in segments)
    return Segment(mentions, bags, vocabulary, *space.call(_revised, verdicts, revisions, first))


def with_index(segment: Segment, first: int, space: Workspace) -> Segment:
    revised, (keys, clusters) = Postings(segment.revisions.cluster, segment.revisions.rows), segment.verdicts[:2]
    return segment._replace(lookup=index_of(segment.mentions, keys, clusters, revised, first, space))


def _revise(verdicts: Verdicts, rows: Longs, revisions: Revisions) -> None:
    _, verdicts.cluster[rows], verdicts.confidence[rows], verdicts.best[rows] = revisions


def _revised(verdicts: Verdicts, all_revisions: Sequence[Revisions], first: int) -> tuple[Verdicts, Revisions]:
    """The verdicts as they are now, and the last word on each row before the first."""
    revisions = join(all_revisions[::-1])
    revisions = select(revisions, np.unique(revisions.rows, return_index=True)[1])
    inside, verdicts = revisions.rows >= first, Verdicts._make(map(np.array, verdicts))
    _revise(verdicts, revisions.rows[inside] - first, select(revisions, np.flatnonzero(inside)))
    return verdicts, select(revisions, np.flatnonzero(~inside))
