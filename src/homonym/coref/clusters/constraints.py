"""Must-link and cannot-link pairs."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from homonym.coref.mentions.contexts import Mentions
from homonym.errors import InputError
from homonym.formats.jsonl import read_json
from homonym.formats.options import ReadOptions
from homonym.formats.rejects import Bad
from homonym.formats.source import open_source
from homonym.kernels.compiled import Bools, Longs
from homonym.records import Located
from homonym.storage.files import PathLike
from homonym.storage.tables import group_bounds, take, to_strings

_KINDS = ("must_link", "cannot_link")
_EXAMPLE = '{"must_link": [{"document": "a", "start": 0}, {"document": "b", "start": 14}]}'


class Constraints(NamedTuple):
    """Pairs of mentions, one to a row."""

    together: Longs
    apart: Longs


class Request(NamedTuple):
    """A constraint as the user gave it. A mention is its document's id, its start, and perhaps its end."""

    place: str
    kind: str
    mentions: list[tuple[str, int, int | None]]


def no_constraints() -> Constraints:
    return Constraints(np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64))


def read_requests(constraints: Iterable[PathLike | dict[str, Any]]) -> Iterator[Located]:
    for number, given in enumerate(constraints, 1):
        if not isinstance(given, str | os.PathLike):
            yield Located(f"constraint {number}", given)
            continue
        with open_source(given, ReadOptions()) as source:
            for item in read_json(source):
                if isinstance(item, Bad):  # --skip-bad is for documents: a constraint is never dropped
                    raise InputError(f"{item.place}: {item.cause}")
                yield item


def parse_requests(records: Iterable[Located]) -> list[Request]:
    requests = []
    for place, record in records:
        kinds = [kind for kind in _KINDS if isinstance(record, dict) and kind in record]
        listed = record[kinds[0]] if len(kinds) == 1 else None
        if not isinstance(listed, list | tuple) or len(listed) < 2:
            raise InputError(
                f'{place}: expected one "must_link" or "cannot_link" with two or more mentions, as in {_EXAMPLE}.'
            )
        requests.append(Request(place, kinds[0], [_reference(place, item) for item in listed]))
    return requests


def document_ids(mentions: Mentions) -> tuple[list[str], Longs]:
    """The id of each run of mentions from one document, as a string, and the runs' bounds."""
    bounds = group_bounds(mentions.document)
    return [str(json.loads(text)) for text in to_strings(take(mentions.document_id, bounds[:-1]))], bounds


def add_requests(known: Constraints, requests: list[Request], mentions: Mentions) -> Constraints:
    """Stop if a request names no mention, or if the constraints cannot all hold."""
    if not requests:
        return known
    ids, bounds = document_ids(mentions)
    rows: dict[str, list[int]] = {document: [] for request in requests for document, _, _ in request.mentions}
    for run, document in enumerate(ids):
        if document in rows:
            rows[document] += range(bounds[run], bounds[run + 1])
    together, apart = (list(map(tuple, pairs.tolist())) for pairs in known)
    places = ["an earlier run"] * len(apart)
    for request in requests:
        found = [_locate(request.place, reference, rows, mentions) for reference in request.mentions]
        if request.kind == "must_link":
            together += [(found[0], other) for other in found[1:] if other != found[0]]
        else:
            apart += itertools.combinations(found, 2)
            places += [request.place] * (len(apart) - len(places))
    joined = Constraints(*(np.array(pairs, np.int64).reshape(-1, 2) for pairs in (together, apart)))
    for row in contradictions(joined)[:1]:
        first, second = (
            json.dumps(reference, ensure_ascii=False) for reference in references(mentions, joined.apart[row])
        )
        raise InputError(
            f"The constraints contradict each other: {places[row]} has a cannot_link between {first} and {second}, "
            "which are one mention, or are joined by must_link.\nRemove one of them. "
            "A constraint of an earlier run goes when its document is withdrawn."
        )
    return Constraints(*(np.unique(np.sort(pairs, axis=1), axis=0) for pairs in joined))


def contradictions(constraints: Constraints) -> Longs:
    """The rows of `apart` whose mentions are one, or are joined by `together`."""
    named, pairs = np.unique(np.concatenate(constraints), return_inverse=True)
    together, apart = np.split(pairs.reshape(-1, 2), [len(constraints.together)])
    groups = connect(np.arange(len(named)), together)
    return np.flatnonzero(groups[apart[:, 0]] == groups[apart[:, 1]])


def keep_mentions(constraints: Constraints, kept: Bools) -> Constraints:
    """The constraints among the kept mentions, which are numbered anew. What must_link has joined stays joined."""
    number, (together, apart) = np.cumsum(kept) - 1, constraints
    if not kept[together].all():
        named, pairs = np.unique(together, return_inverse=True)
        groups = connect(np.arange(len(named)), pairs.reshape(-1, 2))[kept[named]]
        named = named[kept[named]]
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        together = np.column_stack([named[first][group], named])[named[first][group] != named]
    return Constraints(number[together], number[apart[kept[apart].all(axis=1)]])


def obey(labels: Longs, doubtful: Bools, constraints: Constraints) -> tuple[Longs, Bools]:
    """Clusters that meet the constraints, and which mentions were taken out of theirs.

    A cluster that breaks a constraint, or has a `doubtful` mention, falls apart into its must-linked groups.
    """
    if not len(constraints.together) + len(constraints.apart) + doubtful.sum():
        return labels, doubtful
    joined, (first, second) = connect(labels, constraints.together), constraints.apart.T
    loose = np.isin(joined, np.concatenate([joined[first][joined[first] == joined[second]], joined[doubtful]]))
    return np.where(loose, len(labels) + connect(np.arange(len(labels)), constraints.together), joined), loose


def connect(labels: Longs, pairs: Longs) -> Longs:
    """Merge the groups that pairs of mentions lie in."""
    distinct, groups = np.unique(labels, return_inverse=True)
    graph = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), (len(distinct),) * 2)
    return connected_components(graph.tocsr(), directed=False)[1][groups].astype(np.int64)


def references(mentions: Mentions, rows: Longs) -> list[dict[str, Any]]:
    columns = to_strings(take(mentions.document_id, rows)), mentions.start[rows].tolist(), mentions.end[rows].tolist()
    return [
        {"document": json.loads(document), "start": start, "end": end}
        for document, start, end in zip(*columns, strict=True)
    ]


def _reference(place: str, item: object) -> tuple[str, int, int | None]:
    """A table that had gaps leaves its whole numbers as 14.0, and its gaps as null."""
    values = (item.get(key) if isinstance(item, dict) else None for key in ("document", "start", "end"))
    document, start, end = (int(value) if type(value) is float and value.is_integer() else value for value in values)
    if type(document) not in (str, int) or type(start) is not int or not (end is None or type(end) is int):
        raise InputError(
            f'{place}: a mention needs the id of its "document" and a whole number as its "start" (and "end"), '
            f"as in {_EXAMPLE}; found {repr(item)[:100]}."
        )
    return str(document), start, end


def _locate(place: str, reference: tuple[str, int, int | None], rows: dict[str, list[int]], mentions: Mentions) -> int:
    document, start, end = reference
    found = [row for row in rows[document] if mentions.start[row] == start and end in (None, mentions.end[row])]
    if not found:
        raise InputError(
            f"{place}: the document {document!r} has no mention to cluster that starts at {start}"
            f"{'' if end is None else f' and ends at {end}'}. Check the id and the offsets; "
            "a mention with an entity is not clustered."
        )
    if len(found) > 1:
        raise InputError(
            f"{place}: {len(found)} mentions start at {start} in documents with the id {document!r}. "
            'Give the "end" too, and give each document an id of its own.'
        )
    return found[0]
