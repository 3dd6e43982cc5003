"""What the defaults are fitted on: real training files, each in the situations that a user may be in."""

import bz2
import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import homonym
from homonym.formats.entities import read_entities
from homonym.names.parsing import PERSONAL, parse_strings

OWN = ("schnitzler", "mitford", "darwin", "darwin-surnames", "bsnlp-pl", "hipe-de", "lgl", "esco-de", "fair")
_PARTLY_MARKED = ("darwin", "darwin-surnames", "esco-de")
_CLASSIFICATIONS = ("esco-de",)  # they have a class for everything, so users' copies seldom lack one
_CASTS = 300
_PROPER_NAME = re.compile(r"[A-Z][\w.'’-]*(?: (?:of |de |van |von )?[A-Z][\w.'’-]*)*")
_TITLE = re.compile(r"^(?:Mr|Miss|Dr)\.? ")
_MOST_DOCUMENTS = {"aida": 400}
_WIKI_PAGES, _HELD_OUT_PAGES, _COUNTED_PAGES = 3000, 250, 6000


class Trial(NamedTuple):
    entities: list[dict]
    known: list  # what the model is trained on
    gold: list[dict]  # what it then links
    is_complete: bool = False  # whether every mention is marked there


class Situation(NamedTuple):
    text: str = ""  # what training has of the documents: "", "raw", "spans", "few labels" or "labels"
    is_new: bool = False  # whether other documents than those are linked
    missing: float = 0.0  # the share of the entities that the list lacks
    bare: bool = False  # whether it has nothing but names


_SITUATIONS = (
    Situation(),
    Situation(missing=0.25, bare=True),
    Situation("spans"),
    Situation("spans", is_new=True),
    Situation("spans", missing=0.2),
    Situation("spans", is_new=True, missing=0.6),
    Situation("raw"),
    Situation("raw", is_new=True, missing=0.35),
    Situation("few labels", is_new=True),
    Situation("labels", is_new=True, missing=0.08),
)


def real_trials(data: Path, scratch: Path) -> dict[str, list[Callable[[], Trial]]]:
    """By source."""
    files = {name: (f"own/{name}/entities", f"own/{name}/train") for name in OWN}
    files |= {"disease": ("disease/entities", "disease/train"), "aida": ("news/entities", "news/aida-train")}
    trials = {
        name: [
            functools.partial(list_trial, name, *(data / f"{each}.jsonl.gz" for each in pair), s) for s in _SITUATIONS
        ]
        for name, pair in files.items()
    }
    news = data / "news/entities.jsonl.gz", data / "news/aida-train.jsonl.gz"
    trials["aida with watch lists"] = [functools.partial(_watch_list, *news, number) for number in range(10)]
    trials["aida with lists"] = [functools.partial(_with_lists, *news, number) for number in range(4)]
    victorians = data / "own/darwin/entities.jsonl.gz"
    trials["darwin on aida"] = [functools.partial(_strangers, victorians, news[1], number) for number in range(8)]
    trials["casts"] = [functools.partial(_cast, data / "names/novels-train.jsonl.gz", n) for n in range(_CASTS)]
    trials["wiki"] = [functools.partial(_wiki, data / "wiki/train.xml.bz2", scratch, share) for share in (1.0, 0.1)]
    trials["wiki with lists"] = [functools.partial(_wiki_lists, data / "wiki/train.xml.bz2", n) for n in range(2)]
    return trials


def without_labels(documents: list[dict], *, spans: bool = True) -> list[dict]:
    rest = [{key: value for key, value in document.items() if key != "mentions"} for document in documents]
    marks = [[{"start": m["start"], "end": m["end"]} for m in document["mentions"]] for document in documents]
    return [each | {"mentions": own} for each, own in zip(rest, marks, strict=True)] if spans else rest


def _records(path: Path) -> list[dict]:
    return [each.record for each in read_entities([path])]


def labelled(documents: list[dict], ids: set[str]) -> list[dict]:
    """An entity that is not among the `ids` becomes NIL."""

    def relabel(mention: dict) -> dict:
        kept = {key: mention[key] for key in ("start", "end")}
        return (
            kept | {"entity": mention["entity"] if mention["entity"] in ids else None} if "entity" in mention else kept
        )

    return [each | {"mentions": list(map(relabel, each["mentions"]))} for each in documents]


def list_trial(name: str, entity_file: Path, train: Path, situation: Situation) -> Trial:
    random = Random(f"{name} {situation}")
    missing = situation.missing / (4 if name in _CLASSIFICATIONS else 1)
    entities = [each for each in _records(entity_file) if random.random() >= missing]
    if situation.bare:
        entities = [{key: each[key] for key in ("id", "name", "aliases")} for each in entities]
    documents = labelled(list(homonym.read(train)), {each["id"] for each in entities})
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
    """Mentions bring their own candidates. Where the KB knows little of them, they come best first."""
    random, entities, documents = Random(number), _records(entity_file), list(homonym.read(train))
    random.shuffle(documents)
    if number % 2:
        entities = [each if random.random() < 0.15 else bare(each) for each in entities]
    targets = _count_targets(documents[300:] * (number % 2))
    for document in documents[:300]:
        for mention in document["mentions"]:
            uses = targets[text_of(document, mention)]
            listed = sorted(mention.get("candidates", ()), key=lambda each: -uses[each])[: random.choice([3, 10, 30])]
            mention["candidates"] = random.sample(listed, len(listed)) if random.random() < 0.02 else listed
    return Trial(entities, documents[200:300] * (number > 1), documents[:200])


def text_of(document: dict, mention: dict) -> str:
    return document["text"][mention["start"] : mention["end"]].lower()


def _count_targets(documents: list[dict]) -> defaultdict[str, Counter]:
    targets = defaultdict(Counter)
    for document in documents:
        for mention in document["mentions"]:
            targets[text_of(document, mention)][mention.get("entity")] += 1
    return targets


def bare(entity: dict) -> dict:
    return {"id": entity["id"], "name": entity["name"]}


def _watch_list(entity_file: Path, train: Path, number: int) -> Trial:
    """A short list of names that are in the news, and of others that are not."""
    random, documents = Random(number), list(homonym.read(train))
    stories = Counter(entity for each in documents for entity in {m.get("entity") for m in each["mentions"]})
    share, entities = (0.02, 0.04, 0.08, 0.15, 0.3)[number // 2], []
    for each in _records(entity_file):
        if random.random() < (min(share * stories[each["id"]] ** 0.3, 0.5) or 0.003):
            entities.append(bare(each) if random.random() < 0.7 else {k: each[k] for k in each.keys() - {"popularity"}})
    documents, names = random.sample(documents, 400), {each["name"].lower() for each in entities}
    for document in documents:
        for mention in document["mentions"]:
            # AIDA takes `Spain` for the country's team, where a person with a list of countries would not.
            text, entity = text_of(document, mention), mention.get("entity") or ""
            if text in names and text + " " in entity.lower() and not entity.endswith(")"):
                del mention["entity"]
    gold = labelled(documents, {each["id"] for each in entities})
    return Trial(entities, without_labels(gold, spans=number % 4 == 3) * (number % 2), gold, is_complete=True)


def _strangers(entity_file: Path, train: Path, number: int) -> Trial:
    """A long list of people and the news of 1996, in which few of them are."""
    random = Random(number)
    documents, entities = random.sample(list(homonym.read(train)), 300), _records(entity_file)
    people = sorted(
        {m["entity"] for each in documents for m in each["mentions"] if _is_plain_name(m.get("entity") or "")}
    )
    entities = entities[:: 1 + number % 3]
    for person in random.sample(people, len(people) // 8):
        middle = random.choice([" ", f" {random.choice(people)[0]}. ", f" {random.choice(people).split()[0]} "])
        entities.append(
            {"id": person, "name": person.replace(" ", middle), "type": "person", "born": random.randint(1930, 1975)}
        )
    if number > 3:
        entities = [bare(each) | ({"type": "person"} if number > 5 else {}) for each in entities]
    gold = [each | {"date": "1996-08-28"} for each in labelled(documents, {each["id"] for each in entities})]
    return Trial(entities, without_labels(gold, spans=False) * (number % 2), gold, is_complete=True)


def _cast(novels: Path, number: int) -> Trial:
    """A novel in passages, and a list of most of its people and places, each under its longest name."""
    random, books = Random(number), list(homonym.read(novels))
    book, names = books[number % len(books)], defaultdict(list)
    marked = _proper_names(book)
    for mention in marked:
        names[mention["entity"]].append((book["text"][mention["start"] : mention["end"]], mention["type"]))
    share, is_typed, entities = random.uniform(0.5, 1), random.random() < 0.4, []
    for cluster, uses in names.items():
        name, kind = max(uses, key=lambda use: (len(_TITLE.sub("", use[0]).split()), len(use[0])))
        if not entities or random.random() < 1 - (1 - share) ** (len(uses) ** 0.5):
            plain = _TITLE.sub("", name)
            entities.append(
                {"id": cluster, "name": plain if " " in plain else name} | ({"type": kind} if is_typed else {})
            )
    gold, length, start = [], random.choice([500, 1500, 4000]), 0
    for end in [*(stop.end() for stop in re.finditer(r"[a-z]{4}[.!?] (?=[A-Z])", book["text"])), len(book["text"])]:
        if end - start > length or end == len(book["text"]):
            inside = [m for m in marked if start <= m["start"] and m["end"] <= end]
            mentions = [m | {"start": m["start"] - start, "end": m["end"] - start} for m in inside]
            gold.append({"id": str(start), "text": book["text"][start:end], "mentions": mentions})
            start = end
    gold = labelled(gold, {each["id"] for each in entities})
    return Trial(
        entities, without_labels(gold, spans=number % 7 == 0) * (random.random() < 0.5), gold, is_complete=True
    )


def _proper_names(book: dict) -> list[dict]:
    """The book's mentions without their epithets, as in `good Mr. Tamm`. One name always has one entity."""
    marked, entities = [], {}
    for mention in book["mentions"]:
        if name := _PROPER_NAME.search(book["text"], mention["start"], mention["end"]):
            entity = entities.setdefault(name[0], mention["cluster"])
            marked.append({"start": name.start(), "end": name.end(), "entity": entity, "type": mention["type"]})
    return marked


def _is_plain_name(title: str) -> bool:
    return bool(re.fullmatch(r"\w+ \w+", title) and parse_strings([title]).traits[0] & PERSONAL)


def _wiki_lists(dump: Path, number: int) -> Trial:
    """Each list has the commonest targets of its text on other pages, as another linker would give them."""
    pages = [each for each in itertools.islice(homonym.read(dump), _COUNTED_PAGES) if each["mentions"]]
    random = Random(number)
    random.shuffle(pages)
    held_out, counted = pages[: 2 * _HELD_OUT_PAGES], pages[2 * _HELD_OUT_PAGES :]
    targets = _count_targets(counted)
    gold, ids = [], set()
    for page in held_out:
        mentions = []
        for mention in page["mentions"]:
            listed = [each for each, _ in targets[text_of(page, mention)].most_common(30)]
            if len(listed) > 1 and (mention["entity"] in listed or random.random() < 0.3):
                mentions.append({key: mention[key] for key in ("start", "end", "entity")} | {"candidates": listed})
                ids |= {mention["entity"], *listed}
        gold.append({"id": page["id"], "text": page["text"], "mentions": mentions})
    entities = [{"id": each, "name": each} for each in sorted(ids)]
    return Trial(entities, labelled(counted[: 40 + 400 * number], ids), gold)


def _wiki(dump: Path, scratch: Path, share: float) -> Trial:
    with bz2.open(dump, "rt", encoding="utf-8") as stream:
        head, *pages = re.split(r"(?=  <page>)", stream.read().replace("</mediawiki>", ""))
    Random(share).shuffle(pages)
    paths = scratch / f"wiki-{share}.xml", scratch / f"held-out-{share}.xml"
    for path, some in zip(paths, (pages[: int(share * _WIKI_PAGES)], pages[-_HELD_OUT_PAGES:]), strict=True):
        path.write_text(head + "".join(some) + "</mediawiki>", encoding="utf-8")
    return Trial([], [paths[0]], list(homonym.read(paths[1])))
