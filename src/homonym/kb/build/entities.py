"""The first stages of training: from the ids that the shards cite to entities, redirects and their names."""

import itertools
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.errors import HomonymWarning
from homonym.kb.aliases import NAME, SHORTENED, SYNONYM, count_names, name_forms
from homonym.kb.codes import with_codes, without_wordlike_codes
from homonym.kb.corpus import as_texts
from homonym.kb.entities import count_links, describe_entities, merge_ids, resolve_redirects, select_entities
from homonym.kb.knowledge import Knowledge, Parts
from homonym.kb.names import describe_names
from homonym.kb.plain_names import without_ids
from homonym.kb.shards import ARTICLE, CANDIDATE, CITED, LISTED, NIL
from homonym.kernels.hashing import KEY_SPACE
from homonym.runtime.job import Job
from homonym.storage.tables import (
    Table,
    concatenate,
    cut,
    from_bytes,
    from_strings,
    group_bounds,
    group_sums,
    load,
    look_up,
    take,
    to_strings,
)
from homonym.text.names import without_qualifier

Block = tuple[int, int]

_RECORD_BYTES = 2 << 20
_IS_PUNCTUATION = np.array([byte < 0x80 and not chr(byte).isalnum() and chr(byte) != " " for byte in range(256)])


class Catalogue(NamedTuple):
    """What stays the same whichever documents are held out."""

    parts: Parts
    names: list[Path]  # runs of the senses that titles and entity files give
    is_partial: bool


def build_catalogue(
    job: Job, shards: Sequence[Path], items: Sequence[Path], is_partial: bool | None, spelled: bool
) -> Catalogue:
    ids = job.reduce("Merging ids", _merge_ids, [(shard, "ids") for shard in shards], KEY_SPACE)
    facts = job.once("Without Wikidata", _no_items)
    if items:
        facts = job.reduce("Merging Wikidata items", _merge_items, [(run, "items") for run in items], KEY_SPACE)
    blocks = [piece for block in job.blocks(len(load(ids)["key"])) for piece in _by_size(ids, block)]
    census = load(job.gather("Counting links", partial(_take_census, ids), blocks))
    if is_partial is None:
        is_partial = bool(census["to_nothing"].sum() > census["to_pages"].sum())
    parts = {"entities": [job.gather("Choosing entities", partial(_select, ids, facts, is_partial), blocks)]}
    parts["redirects"] = [job.gather("Resolving redirects", partial(_redirect, ids, dict(parts)), blocks)]
    if census["described"].any():
        _warn_of_unknown(job, ids, parts, blocks)
    names = job.map("Listing names", partial(_name, ids, parts, spelled), blocks)
    if spelled:
        parts |= job.phase("names", partial(_index_names, shards, ids, dict(parts), blocks))
    return Catalogue(parts, names, is_partial)


def _index_names(shards: Sequence[Path], ids: Path, parts: Parts, blocks: Sequence[Block], job: Job) -> Parts:
    runs = job.map("Parsing names", partial(_parse_names, ids, parts), blocks)
    links = [(run, "") for run in job.map("Listing in-links", partial(_list_inlinks, parts), shards)]
    return {
        "names": [
            job.gather("Describing entities", partial(load, within="names"), runs),
            job.reduce("Counting in-links", _count_inlinks, links, len(Knowledge(parts=parts).entities.key)),
        ],
        "parts": [job.sort("Indexing names", [(run, "parts") for run in runs], KEY_SPACE)],
    }


def _parse_names(ids: Path, parts: Parts, block: Block) -> Table:
    entities = Knowledge(parts=parts).entities
    rows = look_up(entities.key, load(ids)["key"][slice(*block)])
    run = describe_names(entities, rows[rows >= 0])
    run["names"]["text"] = without_ids(run["names"]["text"], take(entities.id, rows[rows >= 0]))
    return run


def _list_inlinks(parts: Parts, shard: Path) -> Table:
    entity = Knowledge(parts=parts).ids.find(load(shard)["documents"]["related"].values)
    return {"key": np.sort(entity[entity >= 0])}


def _count_inlinks(run: Table, low: int, high: int) -> Table:
    return {"inlinks": np.bincount(run["key"] - low, minlength=high - low).astype(np.float32)}


def _by_size(ids: Path, block: Block) -> list[Block]:
    """Halve a block until its records, which may be of any length, fit in a task."""
    (start, stop), bounds = block, load(ids)["record"].bounds
    if stop - start < 2 or bounds[stop] - bounds[start] <= _RECORD_BYTES:
        return [block]
    return _by_size(ids, (start, (start + stop) // 2)) + _by_size(ids, ((start + stop) // 2, stop))


def _merge_ids(run: Table, low: int, high: int) -> Table:
    return merge_ids(run)


def _no_items() -> Table:
    return {"key": np.zeros(0, np.int64), "facts": from_bytes([])}


def _merge_items(run: Table, low: int, high: int) -> Table:
    return take(run, group_bounds(run["key"])[:-1])  # type: ignore[no-any-return]


def _take_census(ids: Path, block: Block) -> Table:
    rows = cut(load(ids), *block)
    to_pages, to_nothing = count_links(rows)
    described = (rows["flags"] & (LISTED | ARTICLE)).any()
    return {"to_pages": np.array([to_pages]), "to_nothing": np.array([to_nothing]), "described": np.array([described])}


def _select(ids: Path, facts: Path, is_partial: bool, block: Block) -> Table:
    return select_entities(cut(load(ids), *block), is_partial, load(facts))


def _redirect(ids: Path, parts: Parts, block: Block) -> Table:
    table = load(ids)
    return resolve_redirects(cut(table, *block), table, Knowledge(parts=parts).entities)


def _name(ids: Path, parts: Parts, spelled: bool, block: Block) -> Table:
    known, rows = Knowledge(parts=parts).ids, cut(load(ids), *block)
    own = look_up(known.entities.key, rows["key"])
    entities = own[own >= 0]
    # Most entities are titles of plain words, which are their own and only name. They never become Python strings.
    titles = take(known.entities.id, entities)
    is_plain = group_sums(_IS_PUNCTUATION[titles.values], titles.bounds) == 0
    is_plain &= known.entities.flags[entities] & LISTED == 0
    foreign = np.flatnonzero(is_plain & (group_sums(titles.values >= 0x80, titles.bounds) > 0))
    is_plain[foreign] = [title.replace(" ", "").isalnum() for title in to_strings(take(titles, foreign))]
    plain, names, origins = np.flatnonzero(is_plain), list[str](), list[int]()
    target = known.find(rows["key"])
    others, redirects = entities[~is_plain], np.flatnonzero((own < 0) & (target >= 0))
    records = describe_entities(known.entities, others)
    described = map(name_forms, map(without_wordlike_codes, records), known.entities.flags[others].tolist())
    counts = []
    for forms in itertools.chain(described, map(_redirect_forms, to_strings(take(rows["id"], redirects)))):
        counts.append(len(forms))
        for name, origin in forms:
            names.append(name)
            origins.append(origin)
    entity = np.append(entities[plain], np.repeat(np.append(others, target[redirects]), counts))
    texts = as_texts(concatenate([take(titles, plain), from_strings(names)]))
    all_origins = np.append(np.full(len(plain), NAME, np.uint8), np.array(origins, np.uint8))
    return with_codes(count_names(texts, entity, all_origins, spelled), records, others)


def _redirect_forms(title: str) -> list[tuple[str, int]]:
    if "://" in title:  # an entity's id in an authority file
        return []
    short = without_qualifier(title)
    return [(title, SYNONYM)] if short == title else [(title, SYNONYM), (short, SHORTENED)]


def _warn_of_unknown(job: Job, ids: Path, parts: Parts, blocks: Sequence[Block]) -> None:
    unknown = load(job.gather("Checking citations", partial(_find_unknown, ids, parts), blocks))
    for cited, what, outcome in (
        (True, "annotations", "They become entities, known by their mentions alone."),
        (False, "candidates", "They are ranked by their place in the list alone."),
    ):
        rows = np.flatnonzero(unknown["cited"] == cited)
        if len(rows):
            id_, place = (to_strings(take(unknown[column], rows[:1]))[0] for column in ("id", "place"))
            warnings.warn(
                f"{place}: {id_!r} is in no entity file or dump. In all, {unknown['uses'][rows].sum():,} {what} cite "
                f"{unknown['ids'][rows].sum():,} such ids. {outcome}",
                HomonymWarning,
                stacklevel=2,
            )


def _find_unknown(ids: Path, parts: Parts, block: Block) -> Table:
    """For the ids that only annotations cite, then those that only candidates do: totals and one example."""
    rows = cut(load(ids), *block)
    only_cited = rows["flags"] & ~np.uint8(CANDIDATE) == CITED
    only_candidate = (rows["flags"] & CANDIDATE != 0) & (Knowledge(parts=parts).ids.find(rows["key"]) == NIL)
    kinds = [np.flatnonzero(kind) for kind in (only_cited, only_candidate) if kind.any()]
    examples = np.array([kind[0] for kind in kinds], np.int64)
    return {
        "cited": only_cited[examples],
        "id": take(rows["id"], examples),
        "place": take(rows["record"], examples),
        "ids": np.array([len(kind) for kind in kinds], np.int64),
        "uses": np.array([rows["uses"][kind].sum() for kind in kinds], np.int64),
    }
