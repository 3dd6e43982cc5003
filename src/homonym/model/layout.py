"""The arrays and the metadata of a model in the newest format. `Stored.check_layout` explains the notation."""

import dataclasses
import re
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import msgspec

from homonym.storage.packing import Coded, Form, Stepped, unpack
from homonym.storage.store import MANIFEST, Stored, damaged


class _Metadata(TypedDict):
    method: Literal["full", "tsrl", "pac", "signhash", "mtrl", "prior"]
    settings: dict[str, Any]
    partial: bool
    url_prefix: str | None
    features: NotRequired[list[str]]
    nil_rate: Annotated[float, msgspec.Meta(ge=0, le=1)]


def _ragged(name: str, rows: str, dtype: str) -> dict[str, str]:
    return {f"{name}.bounds": f"i8 {rows}+1", f"{name}.values": f"{dtype} {name}"}


def _ranker(name: str) -> dict[str, str]:
    return {f"{name}.hidden": f"f4 inputs+1 {name}", f"{name}.linear": "f4 inputs", f"{name}.output": f"f4 {name}"}


# The trained knowledge base has these three groups, and so has the one that `add` lays over it.
_NAMES = {
    "entities.key": "i8 entities",
    "entities.flags": "u1 entities",
    "entities.popularity": "f4 entities",
    **_ragged("entities.id", "entities", "u1"),
    **_ragged("entities.record", "entities", "u1"),
    "usage.links": "f4 entities",
    "usage.defined": "b1 entities",
    "redirects.key": "i8 redirects",
    "redirects.entity": "i4 redirects",
    "aliases.key": "i8 aliases",
    "aliases.directory": "i8 buckets+2",
    "aliases.prefixes": "u1 prefixes+1",
    "aliases.link_probability": "u1 aliases 4",
    "aliases.nil": "u2 aliases",
    "aliases.seen": "u2 aliases",
    "aliases.sense_bounds": "i8 aliases+1",
    "aliases.senses.entity": "i4 senses",
    "aliases.senses.counts": "u2 senses 4",
    "aliases.senses.origin": "u1 senses",
}
_NAMES_OF_FULL = {
    **_ragged("aliases.spelling", "aliases", "u2"),
    "spelling.rarity": "u1 grams+2",
    "spelling.postings.bounds": "i8 grams+3",
    "spelling.postings.values": "i4 postings",
    "spelling.rewrites.key": "i8 rewrites",
    "spelling.rewrites.share": "f4 rewrites",
    **_ragged("spelling.rewrites.word", "rewrites", "u1"),
    "profiles.synonyms": "u1 entities",
    "profiles.title_key": "u4 entities",
    **_ragged("profiles.title", "entities", "u4"),
    **_ragged("profiles.words", "entities", "u4"),
    **_ragged("profiles.pages", "entities", "u4"),
}
# A model that was migrated from format 1 lacks these, and what `_WITH_PARTS` has.
_PARTS = {
    **_ragged("names.text", "entities", "u1"),
    "names.kind": "u1 entities",
    "names.life": "i2 entities 2",
    "names.position": "f4 entities 2",
    "names.inlinks": "f4 entities",
    "parts.key": "i8 parts",
}
_MEANING = {
    "meaning.encoder": "u1 identity",
    "meaning.projection": "f4 width width",
    "meaning.key": "i8 meanings",
    "meaning.codes": "i1 meanings width",
    **_ragged("meaning.graphs", "graphs", "u1"),
    **_ragged("meaning.descriptions", "entities", "i1"),
}
_VOCABULARY = {
    "vocabulary.key": "i8 words",
    "vocabulary.directory": "i8 word_buckets+2",
    "vocabulary.rarity": "u1 words",
    "vocabulary.capitals": "u1 words",
}
_CLASSIFIERS = {
    "weights.alias": "i8 tasks",
    "weights.task": "i8 tasks",
    "weights.layer": "i8 tasks",
    "weights.form": "f8 5",
    "weights.width": "i8 layers",
    **_ragged("weights.bias", "tasks", "f4"),
    **_ragged("weights.second", "tasks", "f4"),
    **_ragged("weights.terms", "layers", "u4"),
    **_ragged("weights.first", "layers", "i1"),
}
_RANKERS = {
    "detector.weights": "f4 features+1 8",
    "ranker.learned": "b1 inputs",
    **_ranker("ranker.local"),
    **_ranker("ranker.collective"),
    **_ranker("defaults.local"),
    **_ranker("defaults.collective"),
}
_WITH_PARTS = {"collection.key": "i8 events", "collection.amount": "f4 events"}
_WITH_PARTS |= _ranker("defaults.verifier") | _ranker("defaults.screen")
_EDITS = {
    **_ragged("journal", "edits", "u1"),
    "added.moved.key": "i8 edits",
    "added.moved.entity": "i8 edits",
    "edits.entity": "i8 edited",
    "edits.successor": "i8 edited",
    "edits.renamed": "u1 edited",
}


# Large arrays of the trained knowledge base may be stored in these forms, so they are read only by arrays of rows.
PACKED: dict[str, Form] = dict.fromkeys(
    (
        *("entities.flags", "entities.popularity", "usage.links", "usage.defined", "profiles.synonyms"),
        *("names.kind", "names.life", "names.position", "names.inlinks", "detector.weights"),
        *("aliases.nil", "aliases.senses.counts", "aliases.spelling.values"),
    ),
    Coded,
) | dict.fromkeys(
    (
        *("entities.id.bounds", "entities.record.bounds", "names.text.bounds", "aliases.sense_bounds"),
        *("profiles.title.bounds", "profiles.words.bounds", "profiles.pages.bounds"),
        *("aliases.spelling.bounds", "spelling.postings.bounds"),
    ),
    Stepped,
)


def check_model(stored: Stored) -> None:
    try:
        method = msgspec.convert(stored.metadata, _Metadata)["method"]
    except (msgspec.ValidationError, UnicodeError) as error:
        raise damaged(stored.folder, f"{MANIFEST} has impossible metadata ({error})") from error
    names = _NAMES | (_NAMES_OF_FULL if method == "full" else {})
    layout = names | _VOCABULARY | ({} if method == "prior" else _CLASSIFIERS) | (_RANKERS if method == "full" else {})
    if method == "full" and "parts.key" in stored.arrays:
        names, layout = names | _PARTS, layout | _PARTS | _WITH_PARTS
        if "meaning.key" in stored.arrays:
            names, layout = names | _MEANING, layout | _MEANING
    if "journal.bounds" in stored.arrays:
        layout |= _EDITS | {f"added.{name}": re.sub(r" (?=\D)", " added.", form) for name, form in names.items()}
    try:
        arrays = unpack(stored.arrays, PACKED)
    except ValueError as error:
        raise damaged(stored.folder, str(error)) from error
    dataclasses.replace(stored, arrays=arrays).check_layout(layout)
