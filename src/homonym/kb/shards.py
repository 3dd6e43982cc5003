"""Training sources of every kind, turned into shards: tables of text, mentions and the ids that they cite."""

import itertools
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from homonym.formats.jsonl import to_json
from homonym.kernels.compiled import Longs
from homonym.records import Document, Located, Mention, is_partly_marked
from homonym.storage.tables import Ragged, Table, bounds_of, concatenate, from_bytes, from_strings, sort_by_key
from homonym.text.features import field_terms
from homonym.text.kinds import kinds_of
from homonym.text.names import without_qualifier
from homonym.text.tokens import hash_strings
from homonym.text.years import NO_YEAR, years_of

if TYPE_CHECKING:
    from homonym.formats.mediawiki.dump import Page

# Kinds of document.
WIKI_PAGE, ANNOTATED, DESCRIPTION = range(3)

# In place of an entity.
NIL, UNLABELLED = -1, -2

# What is known of an id. Where several rows describe one id, that with the highest flag wins.
LINKED, CANDIDATE, CITED, REDIRECT_TARGET, REDIRECT, DISAMBIGUATION, ARTICLE, LISTED = (1 << bit for bit in range(8))

_DESCRIPTION_LENGTH = 200


class _Id(NamedTuple):
    id: str
    flags: int
    uses: int = 0
    record: bytes = b""  # an entity as JSON; for an id that annotations cite, the first place where they do
    redirect: str = ""
    page: int = -1
    popularity: float = 0.0


class _Name(NamedTuple):
    name: str
    target: str
    is_synonym: bool = False  # or else the target is only listed under it


class _Text(NamedTuple):
    id: str
    text: str
    mentions: Sequence[tuple[int, int, str]] = ()


def shard_of_pages(pages: Sequence["Page"]) -> Table:
    ids: list[_Id] = []
    texts: list[_Text] = []
    names: list[_Name] = []
    for page in pages:
        if page.redirect == "":  # like a disambiguation page, it is no entity, and links to it say nothing
            ids.append(_Id(page.title, DISAMBIGUATION))
            continue
        if page.redirect is not None:
            ids += [_Id(page.title, REDIRECT, redirect=page.redirect), _Id(page.redirect, REDIRECT_TARGET)]
            continue
        texts.append(_Text(page.title, page.text, page.links))
        names += [_Name(name, target, True) for name, target in page.names]
        if page.disambiguation:
            ids.append(_Id(page.title, DISAMBIGUATION))
            names += _disambiguation_names(page)
        else:
            record = msgspec.json.encode({"description": _opening(page.text)} | (page.facts or {}))
            ids.append(_Id(page.title, ARTICLE, record=record, page=page.id or -1))
    left_out = sum(page.disambiguation for page in pages)
    return _shard(WIKI_PAGE, texts, ids, names) | {"left_out": np.array([left_out])}


def shard_of_documents(documents: Sequence[Located]) -> Table:
    texts = []
    places: dict[tuple[str, int], bytes] = {}
    uses: Counter[tuple[str, int]] = Counter()
    mentions: list[Mention] = []
    for place, document in documents:
        own = document.get("mentions") or []
        mentions += own
        texts.append(_Text(str(document.get("id")), document["text"], [(m["start"], m["end"], "") for m in own]))
        cited = [(m["entity"], CITED) for m in own if m.get("entity") is not None]
        cited += [(candidate, CANDIDATE) for m in own for candidate in m.get("candidates") or ()]
        uses.update(cited)
        for key in cited:
            places.setdefault(key, place.encode("utf-8", "replace"))
    shard = _shard(ANNOTATED, texts, [_Id(*key, uses[key], place) for key, place in places.items()])
    labels = [UNLABELLED if "entity" not in m else NIL if m["entity"] is None else 0 for m in mentions]
    targets = hash_strings([m.get("entity") or "" for m in mentions])
    shard["mentions"]["target"] = np.where(np.array(labels, np.int64) < 0, labels, targets).astype(np.int64)
    shard["mentions"]["candidates"] = keys_of_lists([m.get("candidates") or () for m in mentions])
    shard["mentions"]["kind"] = kinds_of(mentions)
    records = [document for _, document in documents]
    shard["documents"] |= {"fields": field_terms(records), "year": years_of(records)}
    shard["documents"]["marked"] = np.array([_shows_its_names(record) for record in records], bool)
    return shard


def shard_of_entities(entities: Sequence[dict[str, Any]]) -> Table:
    ids = []
    for entity in entities:
        record = to_json(
            {key: value for key, value in entity.items() if key not in ("id", "links", "other_ids")}
        ).encode()
        ids += [_Id(other, REDIRECT, redirect=entity["id"]) for other in _other_ids(entity)]
        ids.append(_Id(entity["id"], LISTED, record=record, popularity=entity.get("popularity") or 0.0))
    shard = _shard(DESCRIPTION, [_Text(entity["id"], _describe(entity)) for entity in entities], ids)
    shard["documents"]["related"] = keys_of_lists([entity.get("links") or () for entity in entities])
    return shard


def _shows_its_names(document: Document) -> bool:
    """Where editors have identified no name, those that they marked are a few in a dateline or the like."""
    if is_partly_marked(document):
        return any("entity" in mention for mention in document["mentions"])
    return document.get("mentions") is not None


def _other_ids(entity: dict[str, Any]) -> list[str]:
    given = entity.get("other_ids")
    return [other for other in given if isinstance(other, str)] if isinstance(given, list) else []


def _shard(kind: int, texts: Sequence[_Text], ids: Sequence[_Id], names: Sequence[_Name] = ()) -> Table:
    mentions = list(itertools.chain.from_iterable(text.mentions for text in texts))
    # Not zip(*mentions): its iterator for each mention sets off the garbage collector, which holds the GIL.
    starts, ends, targets = (list(map(itemgetter(field), mentions)) for field in range(3))
    keys = hash_strings(targets)
    # Counted by their keys, since sorting releases the GIL.
    linked, first, uses = np.unique(keys if kind == WIKI_PAGE else keys[:0], return_index=True, return_counts=True)
    links = {"key": linked, "id": from_strings(map(targets.__getitem__, first.tolist())), "uses": uses}
    return {
        "kind": np.array([kind]),
        "documents": {
            "key": hash_strings([text.id for text in texts]),
            "text": from_strings(text.text for text in texts),
            "length": np.array([len(text.text) for text in texts], np.int64),
            "mentions": np.array([len(text.mentions) for text in texts], np.int64),
            "fields": Ragged(np.zeros(len(texts) + 1, np.int64), np.zeros(0, np.uint32)),
            "related": _no_keys(len(texts)),
            "year": np.full(len(texts), NO_YEAR, np.int16),
            "marked": np.ones(len(texts), bool),
        },
        "mentions": {
            "start": np.array(starts, np.int64),
            "end": np.array(ends, np.int64),
            "target": keys,
            "candidates": _no_keys(len(starts)),
            "kind": np.zeros(len(starts), np.uint8),
        },
        "names": {
            "name": from_strings(row.name for row in names),
            "target": hash_strings([row.target for row in names]),
            "is_synonym": np.array([row.is_synonym for row in names], bool),
        },
        "ids": _id_run(ids, links),
    }


def _id_run(ids: Sequence[_Id], links: Table) -> Table:
    """Link targets far outnumber the other ids, so they are appended a column at a time."""
    spelled, records, count = [row.id for row in ids], from_bytes([row.record for row in ids]), len(links["key"])

    def column(values: list[Any], fill: Any, dtype: type) -> Any:
        return np.concatenate([np.array(values, dtype), np.full(count, fill, dtype)])

    run = {
        "key": np.append(hash_strings(spelled), links["key"]),
        "id": concatenate([from_strings(spelled), links["id"]]),
        "flags": column([row.flags for row in ids], LINKED, np.uint8),
        "uses": np.append(np.array([row.uses for row in ids], np.int64), links["uses"]),
        "record": Ragged(np.pad(records.bounds, (0, count), "edge"), records.values),
        "redirect": column(hash_strings([row.redirect for row in ids]).tolist(), 0, np.int64),
        "page": column([row.page for row in ids], -1, np.int64),
        "popularity": column([row.popularity for row in ids], 0, np.float32),
    }
    return sort_by_key(run)


def _no_keys(rows: int) -> Ragged:
    return Ragged(np.zeros(rows + 1, np.int64), np.zeros(0, np.int64))


def keys_of_lists(lists: Sequence[Sequence[str]]) -> Ragged:
    keys: Longs = hash_strings(list(itertools.chain.from_iterable(lists)))
    return Ragged(bounds_of([len(each) for each in lists]), keys)


def _disambiguation_names(page: "Page") -> list[_Name]:
    """The page's name stands for the link that opens each entry, and for any link that contains it."""
    name = without_qualifier(page.title)
    return [
        _Name(name, link.target)
        for link in page.links
        if name.casefold() in link.target.casefold() or page.text[link.start - 1 : link.start] in ("", "\n")
    ]


def _describe(entity: dict[str, Any]) -> str:
    """The text that an entity's word profile is made of. A qualifier such as `(band)` describes it too, but
    mere dates do not: they would make it seem unlike every context."""
    name, kinds = entity["name"], entity.get("type") or []
    qualifier = name[len(without_qualifier(name)) :]
    parts = [entity.get("description"), qualifier if any(map(str.isalpha, qualifier)) else ""]
    return "\n".join(str(part) for part in parts + (kinds if isinstance(kinds, list) else [kinds]) if part)


def _opening(text: str) -> str:
    """The first line of prose, cut to the length of a caption."""
    lines = text[:3000].split("\n")
    line = next((line for line in lines if len(line) > 40 and line.rstrip().endswith((".", "。", "।"))), lines[0])
    return line if len(line) <= _DESCRIPTION_LENGTH else line[:_DESCRIPTION_LENGTH].rsplit(" ", 1)[0] + "…"
