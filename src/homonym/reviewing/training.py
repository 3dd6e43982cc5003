"""Decisions in training, where they are annotations. A cluster that has a label becomes an entity."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence

from msgspec import UNSET

from homonym.formats.inputs import each_input
from homonym.formats.options import ReadOptions
from homonym.kb.build.sources import Shards, Sources, write_shards
from homonym.kb.shards import shard_of_documents, shard_of_entities
from homonym.records import Document, Entity, Located, needs_search
from homonym.reviewing.decisions import Decision
from homonym.reviewing.rules import Rules, Ruling
from homonym.reviewing.runs import Reading, read_ahead
from homonym.reviewing.spans import edited
from homonym.runtime.job import Job
from homonym.storage.tables import Table


def write_decided_shards(
    job: Job, sources: Sources, options: ReadOptions, columns: Mapping[str, str] | None, decisions: Sequence[Decision]
) -> Shards:
    with read_ahead(decisions, sources.whole("documents"), options) as reading:
        reading.rules.report()
        if reading.options is None:  # they wait in a temporary file
            streams = sources.streams | {"documents": iter(each_input(reading.inputs))}
            sources = dataclasses.replace(sources, documents=[], streams=streams, are_read=True)
        shards = write_shards(job, sources, options, columns, functools.partial(_annotate, reading.rules))
    further = job.map("Decisions", dict, list(_further_shards(reading)))
    return shards._replace(documents=[*shards.documents, *further])


def _annotate(rules: Rules, records: Sequence[Located]) -> list[Located]:
    """Only documents that mark all their names: in any other, training would take the unmarked ones for no names."""
    marked = [document for _, document in records if not needs_search(document)]
    changed = edited(marked, [False] * len(marked), rules)

    def annotated(document: Document, rulings: list[Ruling | None]) -> Document:
        for mention, ruling in zip(document["mentions"], rulings, strict=True):
            if ruling is not None and ruling.target is not UNSET:
                mention["entity"] = _label(rules, ruling)
            elif mention.get("entity") is not None:
                mention["entity"] = rules.follow(mention["entity"])
        return document

    return [each if needs_search(each.record) else Located(each.place, annotated(*next(changed))) for each in records]


def _further_shards(reading: Reading) -> Iterator[Table]:
    """The new entities, and each decided name that `_annotate` does not reach as a document of its own."""
    rules = reading.rules
    if entities := list(_new_entities(rules)):
        yield shard_of_entities(entities)
    named = [(ruling.decision.name or "", ruling) for ruling in rules.names.values()]
    named += [(span.text or "", ruling) for span, ruling in rules.orphans]
    for document in (each for id_ in sorted(reading.cited) for each in reading.cited[id_] if needs_search(each)):
        named += [(document["text"][start:end], ruling) for (start, end), ruling in rules.rulings_in(document).items()]
    documents = [
        Located(
            ruling.decision.place,
            {
                "id": f"decision {number}",
                "text": name,
                "mentions": [{"start": 0, "end": len(name), "entity": _label(rules, ruling)}],
            },
        )
        for number, (name, ruling) in enumerate(named)
        if ruling.target is not UNSET
    ]
    if documents:
        yield shard_of_documents(documents)


def _new_entities(rules: Rules) -> Iterator[Entity]:
    for id_, said in rules.descriptions.items():
        if id_ in rules.clusters and "label" in said:
            facts = {"name" if key == "label" else key: value for key, value in said.items()}
            yield {"id": id_, "aliases": [], "links": []} | facts


def _label(rules: Rules, ruling: Ruling) -> str | None:
    if not isinstance(id_ := ruling.target, str):
        return None
    return None if id_ in rules.clusters and "label" not in rules.descriptions.get(id_, {}) else id_
