"""From all the ids that the sources cite to the entities, numbered in the order of their keys, and the redirects."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from homonym.kb.shards import (
    ARTICLE,
    CITED,
    DISAMBIGUATION,
    LINKED,
    LISTED,
    NIL,
    REDIRECT,
    REDIRECT_TARGET,
    UNLABELLED,
)
from homonym.kernels.compiled import Bools, Bytes, Floats, Ints, Longs
from homonym.records import Entity
from homonym.storage.tables import Ragged, Table, from_bytes, group_bounds, group_sums, look_up, take, to_strings

_LONGEST_REDIRECT_CHAIN = 32
_MANY_RED_LINKS = 100_000
_HAS_PAGE = ARTICLE | DISAMBIGUATION | REDIRECT


class Entities(NamedTuple):
    key: Longs  # of the id, sorted
    id: Ragged
    record: Ragged  # the other facts as JSON, or nothing
    flags: Bytes
    popularity: Floats  # as the entity file gives it


class Redirects(NamedTuple):
    key: Longs
    entity: Ints  # UNLABELLED for a disambiguation page


class Ids(NamedTuple):
    entities: Entities
    redirects: Redirects

    def find(self, keys: Longs) -> Longs:
        """The entity for each id's key, or NIL. Negative keys are labels already, and stay."""
        entity = look_up(self.entities.key, keys)
        missing = np.flatnonzero(entity < 0)
        redirect = look_up(self.redirects.key, keys[missing])
        entity[missing[redirect >= 0]] = self.redirects.entity[redirect[redirect >= 0]]
        return np.where(keys < 0, keys, entity)


def describe_entities(entities: Entities, rows: Sequence[int] | Longs) -> list[Entity]:
    """Entities as records, each with at least an id and a name."""
    chosen = np.asarray(rows, np.int64)
    ids, records = to_strings(take(entities.id, chosen)), to_strings(take(entities.record, chosen))
    return [
        {"id": id_, "name": id_, **(msgspec.json.decode(record) if record else {})}
        for id_, record in zip(ids, records, strict=True)
    ]


def merge_ids(run: Table) -> Table:
    """One row for each id. Of two pages with one title, the later counts."""
    order = np.lexsort((run["flags"], run["key"]))
    bounds = group_bounds(run["key"][order])
    flags, uses = run["flags"][order], run["uses"][order]
    last, first = order[bounds[1:] - 1], order[bounds[:-1]]
    merged: Table = take(run, last)
    unknown = merged["flags"] < REDIRECT_TARGET
    merged["record"] = take(run["record"], np.where(unknown, first, last))
    merged["links"] = group_sums(np.where(flags == LINKED, uses, 0), bounds)
    merged["uses"] = group_sums(uses, bounds) - merged["links"]
    if len(order):
        merged["page"] = np.maximum.reduceat(run["page"][order], bounds[:-1])
        merged["flags"] = np.bitwise_or.reduceat(flags, bounds[:-1])
    return merged


def count_links(ids: Table) -> tuple[int, int]:
    """How many links point to a page, and how many to none."""
    has_page = ids["flags"] & _HAS_PAGE != 0
    return int(ids["links"][has_page].sum()), int(ids["links"][~has_page].sum())


def is_entity(flags: Bytes, partial: bool) -> Bools:
    """An id in an entity file always stands. In a partial dump, so do titles without a page."""
    implied = CITED | (LINKED | REDIRECT_TARGET if partial else 0)
    stands: Bools = flags & (LISTED | ARTICLE) != 0
    is_implied: Bools = (flags & _HAS_PAGE == 0) & (flags & implied != 0)
    return stands | is_implied


def is_minor(flags: Bytes) -> Bools:
    """Which of all the entities are kept in less detail: titles without a page, if they would fill the model."""
    is_red_link: Bools = flags & (LISTED | ARTICLE | CITED) == 0
    return is_red_link & (np.count_nonzero(is_red_link) > _MANY_RED_LINKS)


def select_entities(ids: Table, partial: bool, items: Table) -> Table:
    """The entities among a block of ids, with what Wikidata says of them. It overrules a page, but not a list."""
    chosen = take(ids, np.flatnonzero(is_entity(ids["flags"], partial)))
    blob, bounds = chosen["record"].values.tobytes(), chosen["record"].bounds.tolist()
    records = [b""] * len(chosen["key"])
    for row in np.flatnonzero(chosen["flags"] & (LISTED | ARTICLE)).tolist():
        records[row] = blob[bounds[row] : bounds[row + 1]]
    for keys in (chosen["page"], chosen["key"]):  # an item's key is a page's number or its title's key
        item = look_up(items["key"], keys)
        rows = np.flatnonzero(item >= 0)
        for row, facts in zip(rows.tolist(), to_strings(take(items["facts"], item[rows])), strict=True):
            said, own = msgspec.json.decode(facts), msgspec.json.decode(records[row] or b"{}")
            records[row] = msgspec.json.encode(said | own if chosen["flags"][row] & LISTED else own | said)
    return {name: chosen[name] for name in Entities._fields} | {"record": from_bytes(records)}


def resolve_redirects(block: Table, ids: Table, entities: Entities) -> Table:
    """Where the other titles of a block lead. A loop or a missing page leads nowhere."""
    flags = block["flags"]
    rows = np.flatnonzero((flags & (REDIRECT | DISAMBIGUATION) != 0) & (flags & (LISTED | ARTICLE) == 0))
    keys = block["key"][rows]
    place = look_up(ids["key"], keys)
    for _ in range(_LONGEST_REDIRECT_CHAIN):
        moving = np.flatnonzero(ids["flags"][place] & (REDIRECT | LISTED | ARTICLE) == REDIRECT)
        place[moving] = look_up(ids["key"], ids["redirect"][place[moving]])
    entity = look_up(entities.key, ids["key"][place])
    entity[(entity == NIL) & (ids["flags"][place] & DISAMBIGUATION != 0)] = UNLABELLED
    kept = entity != NIL
    return {"key": keys[kept], "entity": entity[kept].astype(np.int32)}
