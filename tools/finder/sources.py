"""The annotated texts that the name finder is fitted on, all of them training files."""

import random
from pathlib import Path
from typing import NamedTuple

import homonym
from homonym.formats.entities import read_entities
from homonym.names.finding.tags import ANY_NAME
from homonym.records import Document
from homonym.text.kinds import ORGANIZATION, OTHER, PERSON, PLACE, kind_of
from tools.renaming import rewritten


class Source(NamedTuple):
    name: str
    language: str
    weight: float
    complete: bool  # otherwise a capitalised word outside the mentions may be a name too
    documents: list[Document]  # each mention has a `kind`: a bit for each that it may be


def sources(data: Path) -> list[Source]:
    found = [
        Source(name, "en" if name == "novels" else name, weight, True, _typed(data / f"names/{name}-train.jsonl.gz"))
        for name, weight in (("da", 2), ("en", 1.5), ("hr", 1), ("pt", 1), ("novels", 2))
    ]
    for name, language, weight, complete in (
        ("hipe-de", "de", 1, True),
        ("schnitzler", "de", 1, False),
        ("bsnlp-pl", "pl", 1, True),
        ("lgl", "en", 0.5, False),
        ("mitford", "en", 0.3, False),
    ):
        types = {e["id"]: e.get("type") for _, e in read_entities([data / f"own/{name}/entities.jsonl.gz"])}
        found.append(Source(name, language, weight, complete, _typed(data / f"own/{name}/train.jsonl.gz", types)))
    found.append(Source("aida", "en", 1.5, True, _typed(data / "news/aida-train.jsonl.gz")))
    names = [
        (d["text"][m["start"] : m["end"]], m["kind"])
        for each in found[:4]
        for d in each.documents
        for m in d["mentions"]
    ]
    german = [document for each in found if each.name == "hipe-de" for document in each.documents]
    draw = random.Random(0)
    return [*found, Source("hipe-de, recast", "de", 0.8, True, [_recast(d, names, draw) for d in german * 2])]


def _recast(document: Document, names: list[tuple[str, int]], draw: random.Random) -> Document:
    """With today's names in place of its own. The German texts are old, and name almost no firm among their nouns."""
    text, cast = document["text"], {}

    def rename(label: str, *_: object) -> str:
        return cast.setdefault(label, draw.choice(names))[0] + "s" * (draw.random() < 0.08)  # a genitive

    spans = [m | {"cluster": text[m["start"] : m["end"]]} for m in document["mentions"]]
    new = rewritten({"text": text, "mentions": spans}, rename)
    mentions = [{"start": m["start"], "end": m["end"], "kind": cast[m["cluster"]][1]} for m in new["mentions"]]
    return new | {"mentions": mentions}


def _typed(path: Path, types: dict | None = None) -> list[Document]:
    def kind(mention: dict) -> int:
        named = mention.get("type") or (types or {}).get(mention.get("entity"))
        return ANY_NAME | OTHER if named is None else kind_of(named) & (PERSON | PLACE | ORGANIZATION) or OTHER

    return [d | {"mentions": [m | {"kind": kind(m)} for m in d["mentions"]]} for d in homonym.read(path)]
