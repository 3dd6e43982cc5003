"""What the defaults are fitted on: real training files, each in the situations that a user may be in."""

import bz2
import functools
import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import homonym
from homonym.formats.entities import read_entities

OWN = ("schnitzler", "mitford", "darwin", "darwin-surnames", "bsnlp-pl", "hipe-de", "lgl", "esco-de", "fair")
_PARTLY_MARKED = ("darwin", "darwin-surnames", "esco-de")
_MOST_DOCUMENTS = {"aida": 400}
_WIKI_PAGES, _HELD_OUT_PAGES = 3000, 250


class Trial(NamedTuple):
    entities: list[dict]
    known: list  # what the model is trained on
    gold: list[dict]  # what it then links
    is_complete: bool = False  # whether every mention is marked there


class _Situation(NamedTuple):
    text: str = ""  # what training has of the documents: "", "raw", "spans", "few labels" or "labels"
    is_new: bool = False  # whether other documents than those are linked
    missing: float = 0.0  # the share of the entities that the list lacks
    bare: bool = False  # whether it has nothing but names


_SITUATIONS = (
    _Situation(),
    _Situation(missing=0.25, bare=True),
    _Situation("spans"),
    _Situation("spans", is_new=True),
    _Situation("spans", missing=0.2),
    _Situation("spans", is_new=True, missing=0.6),
    _Situation("raw"),
    _Situation("raw", is_new=True, missing=0.35),
    _Situation("few labels", is_new=True),
    _Situation("labels", is_new=True, missing=0.08),
)


def real_trials(data: Path, scratch: Path) -> dict[str, list[Callable[[], Trial]]]:
    """By source."""
    files = {name: (f"own/{name}/entities", f"own/{name}/train") for name in OWN}
    files |= {"disease": ("disease/entities", "disease/train"), "aida": ("news/entities", "news/aida-train")}
    trials = {
        name: [functools.partial(_trial, name, *(data / f"{each}.jsonl.gz" for each in pair), s) for s in _SITUATIONS]
        for name, pair in files.items()
    }
    news = data / "news/entities.jsonl.gz", data / "news/aida-train.jsonl.gz"
    trials["aida"] += [functools.partial(_trial, "aida", *news, _Situation(text, missing=0.93)) for text in ("", "raw")]
    trials["aida with lists"] = [functools.partial(_with_lists, *news, number) for number in range(4)]
    victorians = data / "own/darwin/entities.jsonl.gz"
    trials["darwin on aida"] = [functools.partial(_another_age, victorians, news[1], text) for text in ("", "raw")]
    trials["wiki"] = [functools.partial(_wiki, data / "wiki/train.xml.bz2", scratch, share) for share in (1.0, 0.1)]
    return trials


def without_labels(documents: list[dict], *, spans: bool = True) -> list[dict]:
    rest = [{key: value for key, value in document.items() if key != "mentions"} for document in documents]
    marks = [[{"start": m["start"], "end": m["end"]} for m in document["mentions"]] for document in documents]
    return [each | {"mentions": own} for each, own in zip(rest, marks, strict=True)] if spans else rest


def _records(path: Path) -> list[dict]:
    return [each.record for each in read_entities([path])]


def _labelled(documents: list[dict], ids: set[str], lists: Callable[[list], list] | None = None) -> list[dict]:
    """An entity that is not among the `ids` becomes NIL."""

    def relabel(mention: dict) -> dict:
        kept = {key: mention[key] for key in ("start", "end")}
        if "entity" in mention:
            kept["entity"] = mention["entity"] if mention["entity"] in ids else None
        return kept | ({"candidates": lists(mention["candidates"])} if lists and mention.get("candidates") else {})

    return [each | {"mentions": list(map(relabel, each["mentions"]))} for each in documents]


def _trial(name: str, entity_file: Path, train: Path, situation: _Situation) -> Trial:
    random = Random(f"{name} {situation}")
    entities = [each for each in _records(entity_file) if random.random() >= situation.missing]
    if situation.bare:
        entities = [{key: each[key] for key in ("id", "name", "aliases")} for each in entities]
    documents = _labelled(list(homonym.read(train)), {each["id"] for each in entities})
    random.shuffle(documents)
    documents = documents[: _MOST_DOCUMENTS.get(name)]
    known, gold = (documents[::2], documents[1::2]) if situation.is_new else (documents, documents)
    if situation.text == "few labels":
        count = next(n for n in range(len(known)) if sum(len(each["mentions"]) for each in known[:n]) >= 60)
        known = known[:count] + without_labels(known[count:], spans=False)
    elif situation.text != "labels":
        known = without_labels(known, spans=situation.text == "spans") * bool(situation.text)
    return Trial(entities, known, gold, name not in _PARTLY_MARKED)


def _with_lists(entity_file: Path, train: Path, number: int) -> Trial:
    """Mentions bring their own candidates, of which the KB knows more or less."""
    random, entities = Random(number), _records(entity_file)
    ids = {each["id"] for each in entities}
    if number % 2:
        entities = [{"id": each["id"], "name": each["name"]} for each in entities]

    def lists(candidates: list[str]) -> list[str]:
        kept = candidates[: random.choice([3, 10, 30])]
        return random.sample(kept, len(kept)) if random.random() < 0.03 else kept

    documents = _labelled(list(homonym.read(train)), ids, lists)
    random.shuffle(documents)
    return Trial(entities, documents[200:300] * (number > 1), documents[:200])


def _another_age(entity_file: Path, train: Path, text: str) -> Trial:
    """People of the nineteenth century, and the news of 1996."""
    gold = [each | {"date": "1996-08-28"} for each in _labelled(list(homonym.read(train))[:300], set())]
    return Trial(_records(entity_file), without_labels(gold, spans=False) * bool(text), gold, is_complete=True)


def _wiki(dump: Path, scratch: Path, share: float) -> Trial:
    with bz2.open(dump, "rt", encoding="utf-8") as stream:
        head, *pages = re.split(r"(?=  <page>)", stream.read().replace("</mediawiki>", ""))
    Random(share).shuffle(pages)
    paths = scratch / f"wiki-{share}.xml", scratch / f"held-out-{share}.xml"
    for path, some in zip(paths, (pages[: int(share * _WIKI_PAGES)], pages[-_HELD_OUT_PAGES:]), strict=True):
        path.write_text(head + "".join(some) + "</mediawiki>", encoding="utf-8")
    return Trial([], [paths[0]], list(homonym.read(paths[1])))
