"""The first stage of training: every source read once, and written as shards."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.errors import InputError, SettingsError
from homonym.formats.batches.chunks import ballast
from homonym.formats.batches.reading import Batch, read_documents, read_entity_batches
from homonym.formats.documents import Inputs, ReadOptions, each_input, total_size
from homonym.formats.mediawiki.download import fetch_dump, is_wiki_name
from homonym.formats.mediawiki.dump import DumpPart, Site, is_dump, read_part, read_site, split_dump
from homonym.formats.mediawiki.wikidata import Item, is_wikidata, read_items
from homonym.kb.knowledge import Parts
from homonym.kb.shards import shard_of_documents, shard_of_entities, shard_of_pages
from homonym.kernels.compiled import Longs
from homonym.records import Document, Entity, Located, without_guesses
from homonym.runtime.job import Job, bundles
from homonym.runtime.progress import progress, say
from homonym.runtime.threads import short_turns
from homonym.storage.files import check_input
from homonym.storage.tables import Table, from_bytes, load, sort_by_key
from homonym.text.tokens import hash_strings

_MOST_LISTED = 10_000
_SHARD_CHARACTERS = 2_000_000
_RECORD_CHARACTERS = 100  # what a record costs beside its text
_ITEM_CHARACTERS = 10  # and each of its mentions, candidates, aliases and links

Annotate = Callable[[Sequence[Located]], list[Located]]


@dataclass
class Sources:
    dumps: list[Path] = field(default_factory=list)
    wikidata: list[Path] = field(default_factory=list)
    documents: list[Any] = field(default_factory=list)  # paths and dicts
    entities: list[Any] = field(default_factory=list)
    streams: dict[str, Iterator[Any]] = field(default_factory=dict)  # the rest of very many "documents" or "entities"
    are_read: bool = False  # whether the documents have been through the read options already

    def listed(self, kind: str, inputs: Inputs) -> list[Any]:
        """The inputs, unless they are too many to hold. The rest can then be read only once, so no run resumes."""
        items = each_input(inputs)
        if isinstance(items, list | tuple):
            return list(items)
        rest = iter(items)
        first = list(itertools.islice(rest, _MOST_LISTED))
        if len(first) == _MOST_LISTED and isinstance(first[-1], dict):
            self.streams[kind] = rest
            return first
        return [*first, *rest]

    def whole(self, kind: str) -> Inputs:
        listed: list[Any] = getattr(self, kind)
        return itertools.chain(listed, self.streams[kind]) if kind in self.streams else listed

    def everything(self) -> list[Path | Document]:
        return [*self.dumps, *self.wikidata, *self.documents, *self.entities]


class Shards(NamedTuple):
    documents: list[Path]
    items: list[Path]
    url_prefix: str | None


@dataclass(frozen=True)
class _Sorted:
    """Numbers to look up, without making a set of them for every part of a dump."""

    numbers: Longs

    def __contains__(self, number: Any) -> bool:
        return bool(self.numbers[self.numbers.searchsorted(number) % len(self.numbers)] == number)


def sort_sources(inputs: Inputs, entities: Inputs, mirror: str | None, date: str | None) -> Sources:
    """Tell the kinds of source apart by their content, and download the wikis that are given by name."""
    sources = Sources()
    sources.entities = sources.listed("entities", entities)
    for path in (source for source in sources.entities if isinstance(source, str | os.PathLike)):
        check_input(os.fspath(path))
    for source in sources.listed("documents", inputs):
        if isinstance(source, dict):
            sources.documents.append(source)
        elif not os.path.exists(source) and is_wiki_name(os.fspath(source)):  # noqa: PTH110 - never raises
            for file in fetch_dump(os.fspath(source), mirror=mirror, date=date):
                (sources.wikidata if file.name.endswith(".sql.gz") else sources.dumps).append(file)
        elif not os.path.isfile(source):  # noqa: PTH113
            check_input(os.fspath(source))
            sources.documents.append(source)
        elif is_dump(source):
            sources.dumps.append(Path(source))
        elif is_wikidata(source):
            sources.wikidata.append(Path(source))
        else:
            sources.documents.append(source)
    if sources.wikidata and not sources.dumps:
        raise InputError(f"{sources.wikidata[0]} gives Wikidata ids to a wiki's pages. Give that wiki's dump as well.")
    if not sources.everything():
        raise SettingsError("There is nothing to train on. Give a dump, annotated documents or --entities FILE.")
    return sources


def write_shards(
    job: Job, sources: Sources, options: ReadOptions, columns: Mapping[str, str] | None, annotate: Annotate = list
) -> Shards:
    """The dump comes last, so that mistakes in the other files show before its hours.

    A resumed run goes through entities and documents again, which repeats their warnings and completes `--skip-bad`.
    """
    if unseen := job.executor.unseen([*sources.dumps, *sources.wikidata]):
        raise SettingsError(f"Not every Dask worker can read {unseen.absolute()}. Put it on shared storage.")
    shards: list[Path] = []
    executor, folder = job.executor, job.folder / "read"
    with progress("Reading entities", total_size(inputs := sources.whole("entities"))) as advance:
        how = options, columns, _SHARD_CHARACTERS, advance, _entity_size
        entities = read_entity_batches(executor, folder / "entities", inputs, *how)
        shards += job.stream("Entities", _shard_of_entities, entities)
    with progress("Reading documents", total_size(inputs := sources.whole("documents"))) as advance:
        documents = read_documents(
            executor,
            folder / "documents",
            inputs,
            None if sources.are_read else options,
            _SHARD_CHARACTERS,
            advance,
            _document_size,
        )
        shards += job.stream("Documents", partial(_shard_of_documents, annotate), documents)
    if not sources.dumps:
        return Shards(shards, [], None)
    site = read_site(sources.dumps[0])
    read = job.phase("wikidata", partial(_read_wikidata, sources.wikidata, site))
    (listed,) = read["disambiguations"]
    pages = job.phase("dumps", partial(_read_dumps, sources.dumps, listed))["shards"]
    say(*executor.map(partial(_report_left_out, listed), [pages]))
    return Shards(shards + pages, read["shards"], site.url_prefix)


def _read_wikidata(paths: Sequence[Path], site: Site, job: Job) -> Parts:
    paths = [path.absolute() for path in paths] if job.executor.remote else paths
    shards = job.unfold("Reading Wikidata", partial(_shards_of_wikidata, site), paths)
    listed = job.once("Listing disambiguation pages", partial(_list_disambiguations, shards))
    return {"shards": shards, "disambiguations": [listed]}


def _list_disambiguations(shards: Sequence[Path]) -> Table:
    return {"pages": np.sort(np.concatenate([np.zeros(0, np.int64), *(load(s)["disambiguations"] for s in shards)]))}


def _read_dumps(dumps: Sequence[Path], listed: Path, job: Job) -> Parts:
    dumps = [dump.resolve() for dump in dumps]
    if job.executor.remote:
        saved = job.unfold("Cutting the dump", _saved_parts, dumps)
        return {"shards": job.map("Reading the dump", partial(_shard_of_saved_part, listed), saved)}
    parts, size = itertools.chain.from_iterable(map(split_dump, dumps)), sum(dump.stat().st_size for dump in dumps)
    with short_turns():
        read = partial(_shard_of_part, listed)
        return {"shards": job.map("Reading the dump", read, parts, lambda part: part.size, size)}


def _report_left_out(listed: Path, shards: Sequence[Path]) -> str:
    count = sum(int(load(shard)["left_out"][0]) for shard in shards)
    report = f"Pages left out as disambiguation pages or lists of name bearers: {count:,}."
    if len(load(listed)["pages"]):
        return report
    return f"{report} Give the wiki's page_props table, if it has one, to be sure of them."


def _entity_size(entity: Entity) -> int:
    items = len(entity["aliases"]) + len(entity["links"])
    text = len(entity.get("description") or "") + ballast(entity, "description")
    return _RECORD_CHARACTERS + text + _ITEM_CHARACTERS * items


def _document_size(document: Document) -> int:
    items = sum(1 + len(mention.get("candidates") or ()) for mention in document.get("mentions") or ())
    return _RECORD_CHARACTERS + len(document["text"]) + ballast(document, "text") + _ITEM_CHARACTERS * items


def _shard_of_entities(batch: Batch) -> Table:
    return shard_of_entities([located.record for located in batch.open()])


def _shard_of_documents(annotate: Annotate, batch: Batch) -> Table:
    return shard_of_documents(annotate([Located(place, without_guesses(each)) for place, each in batch.open()]))


def _shard_of_part(listed: Path, part: DumpPart) -> Table:
    """A table that lists no disambiguation page is from a wiki that does not record them."""
    pages = load(listed)["pages"]
    return shard_of_pages(read_part(part, _Sorted(pages) if len(pages) else None))


def _saved_parts(dump: Path) -> Iterator[Table]:
    """Where each part lies, or its XML if the file cannot be entered in the middle."""
    for part in split_dump(dump):
        bare = dataclasses.replace(part, path="", xml=part.xml and b"")
        yield {"part": from_bytes([msgspec.json.encode(bare), os.fsencode(part.path), part.xml or b""])}


def _shard_of_saved_part(listed: Path, path: Path) -> Table:
    saved = load(path)["part"]
    bare, dump, xml = (saved.values[start:stop].tobytes() for start, stop in itertools.pairwise(saved.bounds))
    part = msgspec.json.decode(bare, type=DumpPart)
    part = dataclasses.replace(part, path=os.fsdecode(dump), xml=None if part.xml is None else xml)
    return _shard_of_part(listed, part)


def _shards_of_wikidata(site: Site, path: Path) -> Iterator[Table]:
    return map(_shard_of_items, bundles(read_items(path, site), _SHARD_CHARACTERS // _RECORD_CHARACTERS))


def _shard_of_items(items: Sequence[Item]) -> Table:
    disambiguations = np.array([item.page_id for item in items if item.disambiguation], np.int64)
    items = [item for item in items if item.facts]
    titles = hash_strings([item.title or "" for item in items])
    keys = np.where([item.title is None for item in items], [item.page_id or 0 for item in items], titles)
    run = {"key": keys.astype(np.int64), "facts": from_bytes([msgspec.json.encode(item.facts) for item in items])}
    return {"items": sort_by_key(run), "disambiguations": disambiguations}
