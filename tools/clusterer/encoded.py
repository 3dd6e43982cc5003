"""The collections for the fit with an encoder: as many as is affordable, and some in which an encoder misleads."""

import codecs
import random
import re
from collections import Counter, defaultdict

from homonym.coref.mentions.spans import open_mentions
from homonym.records import Document
from tools.clusterer.collections import Collection, Family, name_in, renamed

_SYMBOL = re.compile(r"\b([a-z]?[A-Z][A-Za-z]*?[A-Z0-9]+)s?\b")
_USUAL_MENTIONS = 4000
_MENTIONS = {"person-x": 30_000, "namesakes": 9000, "authors": 10_000, "events": 8000, "diseases": 13_000}
_WEIGHTS = {"events": 12, "diseases": 6, "person-x": 12}  # where meaning has most to add


def for_encoder(families: list[Family]) -> list[Family]:
    draw, chosen = random.Random(0), {family.name: _affordable(family) for family in families}
    papers = max(chosen["authors"].collections, key=len)
    short = [*draw.sample(chosen["entries"].collections, 50), *draw.sample(chosen["notes"].collections, 60)]
    abstracts = max(chosen["diseases"].collections, key=len)
    sentences = _sentences(abstracts)
    return [
        *(family._replace(weight=_WEIGHTS.get(name, family.weight)) for name, family in chosen.items()),
        Family("versatile authors", 2.5, [_versatile(papers, draw) for _ in range(24)]),
        Family("unknown language", 1.5, [list(map(_enciphered, collection)) for collection in short]),
        Family("new diseases", 4, [_some_entities(abstracts, draw) for _ in range(40)]),
        Family("kindred diseases", 4, [_kindred(abstracts, draw) for _ in range(60)]),
        Family("synonyms", 6, [_synonyms(sentences, draw) for _ in range(400)]),
        Family("symbols", 3, [_symbols(draw.sample(abstracts[:200], size)) for size in (3, 10, 25, 50) * 5]),
    ]


def _affordable(family: Family) -> Family:
    chosen, left = [], _MENTIONS.get(family.name, _USUAL_MENTIONS)
    for collection in random.Random(0).sample(family.collections, len(family.collections)):
        if (size := sum(len(open_mentions(document)) for document in collection)) <= left:
            chosen.append(collection)
            left -= size
    return family._replace(collections=chosen)


def _versatile(papers: Collection, draw: random.Random) -> Collection:
    """Among namesakes, one who writes on several subjects, and has a few co-authors in all of them."""
    by_author = defaultdict(list)
    for paper in papers:
        by_author[paper["mentions"][0]["cluster"]].append(paper)
    prolific = sorted(by_author, key=lambda author: -len(by_author[author]))[: draw.choice((6, 12, 30))]
    parts = draw.sample(prolific, draw.choice((2, 2, 3)))
    name, share = name_in(by_author[parts[0]][0]), draw.uniform(0.15, 0.5)
    team = draw.sample([each for paper in by_author[parts[0]] for each in paper["fields"].get("coauthors") or ()], 5)
    found = [paper for paper in papers if name_in(paper) == name and paper["mentions"][0]["cluster"] not in parts]
    for paper in (paper for author in parts for paper in by_author[author]):
        coauthors = [*(paper["fields"].get("coauthors") or ()), *[draw.choice(team)] * (draw.random() < share)]
        found.append(renamed(paper | {"fields": paper["fields"] | {"coauthors": coauthors}}, name, parts[0]))
    return found


def _some_entities(documents: Collection, draw: random.Random) -> Collection:
    """Those that a knowledge base lacks. Their nearest names are then often those of other entities."""
    documents, share = draw.sample(documents, draw.choice((50, 100, 200))), draw.choice((0.3, 0.5))
    labels = sorted({m["cluster"] for document in documents for m in document["mentions"]})
    return _linked(documents, {label for label in labels if draw.random() > share})


def _kindred(documents: Collection, draw: random.Random) -> Collection:
    """Entities whose names end in one word. `cancer` is nearer to `breast cancer` than many a synonym is."""
    documents = draw.sample(documents, draw.choice((40, 80, 160)))
    ends = [
        (d["text"][m["start"] : m["end"]].lower().split()[-1], m["cluster"]) for d in documents for m in d["mentions"]
    ]
    bearers = Counter(word for word, _ in set(ends))
    chosen = draw.choice([word for word, _ in ends if bearers[word] > 2])
    missing = {label for word, label in ends if word == chosen}
    return _linked(
        documents, {label for label in sorted({label for _, label in ends} - missing) if draw.random() > 0.1}
    )


def _symbols(documents: Collection) -> Collection:
    """Genes and methods, each labelled by its symbol. `BRCA1` and `BRCA2` fill the same contexts."""

    def marked(document: Document) -> Document:
        found = [
            {"start": symbol.start(), "end": symbol.end(), "cluster": symbol[1].upper()}
            for symbol in _SYMBOL.finditer(document["text"])
            if not any(m["start"] < symbol.end() and symbol.start() < m["end"] for m in document["mentions"])
        ]
        return document | {"mentions": found}

    return [document for document in map(marked, documents) if document["mentions"]]


def _sentences(documents: Collection) -> dict[str, dict[str, Collection]]:
    """For each entity and each of its names, the sentences that use it. Abbreviations are left out."""
    found = defaultdict(lambda: defaultdict(list))
    for document in documents:
        text = document["text"]
        for m in document["mentions"]:
            start, end = max(text.rfind(". ", 0, m["start"]) + 2, 2), text.find(". ", m["end"]) + 1 or len(text)
            start, name = 0 if start == 2 else start, text[m["start"] : m["end"]]
            if name[1:].islower():
                mention = m | {"start": m["start"] - start, "end": m["end"] - start}
                found[m["cluster"]][name.lower()].append({"text": text[start:end], "mentions": [mention]})
    return found


def _synonyms(sentences: dict[str, dict[str, Collection]], draw: random.Random) -> Collection:
    """A handful of short notes, in which an entity seldom has the same name twice."""
    notes, labels = [], list(sentences)
    shares = [min(len(sentences[label]), 4) ** 2 for label in labels]
    for label in dict.fromkeys(draw.choices(labels, shares, k=draw.choice((2, 3, 4, 6, 10)))):
        names = sentences[label]
        for name in dict.fromkeys(draw.choices(list(names), list(map(len, names.values())), k=draw.choice((1, 3, 5)))):
            notes += draw.sample(names[name], min(len(names[name]), draw.choice((1, 1, 1, 2))))
    return notes


def _linked(documents: Collection, known: set[str]) -> Collection:
    return [
        d | {"mentions": [m | {"entity": m["cluster"]} if m["cluster"] in known else m for m in d["mentions"]]}
        for d in documents
    ]


def _enciphered(document: Document) -> Document:
    """To an encoder, all texts in a language that it does not know are alike."""
    return renamed(document | {"text": codecs.encode(document["text"], "rot13")}, name_in(document))
