"""The labelled collections that the default clustering weights are fitted on, all made from training files.

They differ in size, in the length of their contexts and in how ambiguous their names are, so that the factor has to
read those from the mentions. The names that `person-x` hides are left out.
"""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import homonym
from homonym.coref.mentions.personx import hidden_windows
from homonym.records import Document
from tools.clusterer.casts import common_name, invented, lookalike_forenames, nicknamed, recast, saga, strange_name

Collection = list[Document]  # a mention's label is its "cluster"


class Family(NamedTuple):
    name: str
    weight: float
    collections: list[Collection]


def families(data: Path, articles: Collection) -> Iterator[Family]:
    draw = random.Random(1)
    for family in _families(data, articles):
        framed = family.name in ("namesakes", "crowds", "notes", "entries")
        yield family._replace(collections=[_framed(c, draw) for c in family.collections]) if framed else family


def _families(data: Path, articles: Collection) -> Iterator[Family]:
    draw = random.Random(0)
    authors, events = (list(homonym.read(data / f"coref/{name}-train.jsonl.gz")) for name in ("authors", "ecb"))
    news, diseases = (
        list(homonym.read(data / name)) for name in ("news/aida-train.jsonl.gz", "disease/train.jsonl.gz")
    )
    held_out = {m["cluster"] for d in homonym.read(data / "coref/person-x.jsonl.gz") for m in d["mentions"]}
    everything, articles = (
        articles,
        [a for a in articles if len(a["text"]) > 1500 and held_out.isdisjoint(a["id"].split())],
    )
    people = _people(articles, held_out)
    yield Family("authors", 6, [authors, *(_varied(part, draw) for part in _authors(authors, draw))])
    yield Family("events", 1.5, [events, events[: len(events) // 3], events[-len(events) // 3 :]])
    yield Family("news", 1.5, [_open(draw.sample(news, size), share, draw) for size, share in _SAMPLES])
    yield Family("diseases", 2, [_open(draw.sample(diseases, size), share, draw) for size, share in _SAMPLES * 2])
    yield Family("links", 2, [_open(draw.sample(articles, size), 1, draw) for size in (3, 10, 40, 300)])
    yield Family("frequent links", 2.5, [_frequent_links(everything, initials) for initials in ("AG2", "ER1")])
    yield Family("rare links", 1, [_rare_links(articles, size, draw) for size in (10, 40, 150, 450)])
    yield Family("person-x", 5, list(_person_x(articles, people, draw)))
    stories = _stories(news)
    yield Family("namesakes", 4, [_varied(_namesakes(articles, stories, people, draw), draw) for _ in range(140)])
    yield Family("crowds", 1, [_crowd(articles, *shape, draw) for shape in _CROWDS])
    yield Family("notes", 4, [_varied(_of_one_town(_notes(articles, people, draw), draw), draw) for _ in range(400)])
    yield Family("entries", 2, [_at_most(_crowd(articles, 2 + n % 6, 60, draw), 4 + n % 40, draw) for n in range(100)])
    yield Family("few papers", 1, [_few_papers(authors, draw) for _ in range(150)])
    for name, weight in _OWN.items():
        documents = _labelled(data / f"own/{name}/train.jsonl.gz")
        yield Family(name, weight, [_part(documents, share, draw) for share in _SHARES])
    novels = _labelled(data / "names/novels-train.jsonl.gz")
    books = [[nicknamed([book], draw)[0]] for book in novels]
    yield Family("novels", 2, [novels, nicknamed(novels, draw), *(_part(novels, 0.3, draw) for _ in range(4)), *books])
    typed = list(homonym.read(data / "names/novels-train.jsonl.gz"))
    sagas = [saga(draw.sample(typed, size), draw) for size in (3, 6, 12, 24, 40) * 8]
    yield Family("sagas", 2, [[_untyped(document) for document in each] for each in sagas])
    yield Family("invented", 3, [invented(data, number) for number in range(120)])
    yield Family("recast", 2, [recast(_open(draw.sample(news, size), 1, draw), draw) for size in (30, 100, 300) * 3])
    yield Family("siblings", 1, [_siblings(articles, people, draw) for _ in range(200)])
    yield Family("reprints", 1, [_reprints(articles, people, draw) for _ in range(80)])


_SAMPLES = [(5, 1.0), (30, 1.0), (100, 0.25), (100, 0.25), (100, 0.5), (300, 0.25), (500, 1.0)]
_OWN = {"schnitzler": 1.5, "mitford": 1.5, "bsnlp-pl": 1.5, "hipe-de": 1, "lgl": 1, "fair": 0.5, "darwin": 0.5}
_CROWDS = [(size, window) for size in (30, 60, 150, 600) for window in (60, 100, 300)]
_BEFORE = ("", "", "", "The {} ", "The {} ", "The ", "A {} by ", "{}: ")
_AFTER = (" ", " ", " ", ", a ", ", the ", ", who ", " is ", " was ", " has ", " of ", ". ")
_SHARES = (1, 0.6, 0.3, 0.1, 0.03)


def _labelled(path: Path) -> Collection:
    """Every mention is open. Its label is its entity, else its cluster, and it may have neither."""
    return [
        document
        | {
            "mentions": [
                {"start": m["start"], "end": m["end"], "cluster": m.get("entity") or m.get("cluster")}
                for m in document["mentions"]
            ]
        }
        for document in homonym.read(path)
    ]


def _untyped(document: Document) -> Document:
    return document | {"mentions": [m | {"type": None} for m in document["mentions"]]}


def _part(documents: Collection, share: float, draw: random.Random) -> Collection:
    return draw.sample(documents, max(2, round(share * len(documents))))


def name_in(document: Document) -> str:
    mention = document["mentions"][0]
    return document["text"][mention["start"] : mention["end"]]


def renamed(document: Document, name: str, label: object = None) -> Document:
    mention, text = document["mentions"][0], document["text"]
    moved = {"start": mention["start"], "end": mention["start"] + len(name), "cluster": label or mention["cluster"]}
    return document | {"text": text[: mention["start"]] + name + text[mention["end"] :], "mentions": [moved]}


def _authors(papers: Collection, draw: random.Random) -> Iterator[Collection]:
    names = sorted({name_in(paper) for paper in papers})
    for count in (1,) * 20 + (3, 3, 5, 5, 10, 10, 20, 20):
        chosen, kept = draw.sample(names, count), draw.choice((1, 1, 0.5))
        part = [paper for paper in papers if name_in(paper) in chosen and draw.random() < kept]
        if draw.random() < 0.25:
            part = [p | {"fields": {"coauthors": p["fields"].get("coauthors")}} for p in part]
        yield part
    for count in (2, 2, 3, 3, 4, 4, 6, 6):  # a name with many more bearers
        chosen, kept = draw.sample(names, count), draw.choice((1, 0.5, 0.3))
        yield [renamed(paper, chosen[0]) for paper in papers if name_in(paper) in chosen and draw.random() < kept]


def _few_papers(papers: Collection, draw: random.Random) -> Collection:
    """A handful by each of one to four authors, under one name. In some, the co-authors are all there is to go by."""
    name, is_bare = draw.choice((common_name, strange_name, strange_name))(draw), draw.random() < 0.5
    chosen = []
    for author in dict.fromkeys(p["mentions"][0]["cluster"] for p in draw.sample(papers, draw.choice((1, 2, 2, 3, 4)))):
        own = [paper for paper in papers if paper["mentions"][0]["cluster"] == author]
        team = set(draw.choice(own)["fields"].get("coauthors") or ())
        own.sort(key=lambda paper: -len(team.intersection(paper["fields"].get("coauthors") or ())))
        chosen += own[: draw.randint(2, 7)]
    bare = [paper | {"fields": {"coauthors": paper["fields"].get("coauthors")}} for paper in chosen]
    return [renamed(paper, name) for paper in (bare if is_bare else chosen)]


def _open(documents: Collection, share: float, draw: random.Random, entities: set[str] | None = None) -> Collection:
    """Take a share of the entities out of the knowledge base. The others stay linked."""
    if entities is None:
        known = sorted({m["entity"] for d in documents for m in d["mentions"] if m.get("entity")})
        entities = set(draw.sample(known, round(share * len(known))))
    return [
        document
        | {
            "mentions": [
                {"start": m["start"], "end": m["end"], "cluster" if m["entity"] in entities else "entity": m["entity"]}
                for m in document["mentions"]
                if m.get("entity")
            ]
        }
        for document in documents
    ]


def _rare_links(articles: Collection, size: int, draw: random.Random) -> Collection:
    """The links whose targets the rest of the wiki never links to."""
    order = draw.sample(articles, len(articles))
    known = {m["entity"] for article in order[size:] for m in article["mentions"]}
    return _open(order[:size], 1, draw, {m["entity"] for article in order[:size] for m in article["mentions"]} - known)


def _frequent_links(articles: Collection, initials: str) -> Collection:
    """All links that start with these letters. Their names have the counts and the lookalikes of a huge collection."""
    return [
        article | {"mentions": mentions}
        for article in articles
        if (
            mentions := [
                {"start": m["start"], "end": m["end"], "cluster" if is_open else "entity": m["entity"]}
                for m in article["mentions"]
                for is_open in [article["text"][m["start"]].upper() in initials]
            ]
        )
    ]


def _crowd(articles: Collection, bearers: int, window: int, draw: random.Random) -> Collection:
    """One name with many bearers. In some collections a text comes with keywords, as a catalogue's entries do."""
    name, keywords, documents = common_name(draw), {60: 8, 100: draw.choice((0, 2, 4))}.get(window, 0), []
    name = draw.choice(
        (name, f"{name[0]}. {draw.choice(articles)['id'].split()[-1]}", name.split()[1], strange_name(draw))
    )
    subjects = [max(draw.sample(articles, 3), key=lambda article: len(article["text"])) for _ in range(bearers)]
    for article in {article["id"]: article for article in subjects}.values():
        words = [word for word, _ in Counter(re.findall(r"\w{6,}", article["text"])).most_common(15)]
        for passage in _passages(article, draw.choice((1, 3, 10, 50)), window, draw, telling=window == 100):
            text = " ".join([passage["text"], *draw.choices(words, k=keywords)])
            documents.append(renamed(passage | {"text": text}, name))
    return documents


def _people(articles: Collection, held_out: set[str]) -> list[str]:
    """Surnames that one linked person all but owns, the most linked first."""
    links = Counter(m["entity"] for article in articles for m in article["mentions"])
    full = {title: count for title, count in links.items() if re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]{3,}", title)}
    first_names = Counter(title.split()[0] for title in full)
    common = Counter(word for article in articles[::8] for word in article["text"].split() if word.islower())
    bearers: dict[str, list[int]] = defaultdict(list)
    for title, count in full.items():
        first, last = title.split()
        if first_names[first] >= 5 and common[first.lower()] < 3 and not common[last.lower()] and links[last] < 3:
            bearers[last].append(count)
    owned = [name for name, counts in bearers.items() if max(counts) > 0.8 * sum(counts) and name not in held_out]
    return sorted(owned, key=lambda name: (-max(bearers[name]), name))[:400]


def _uses(articles: Collection, names: list[str], window: int) -> Collection:
    """Windows on names, in the articles that link to them. Each remembers its `source`."""
    found = []
    for article in articles:
        if "surnames" not in article:
            titles = [article["id"], *(m["entity"] for m in article["mentions"])]
            article["surnames"] = {title.rpartition(" ")[2] for title in titles}
        if used := [name for name in names if name in article["surnames"]]:
            found += [use | {"source": article["id"]} for use in hidden_windows([article], used, window)]
    return found


def _person_x(articles: Collection, people: list[str], draw: random.Random) -> Iterator[Collection]:
    for count, pool, window in ((12, 30, 300), (25, 60, 150), (50, 50, 300), (100, 150, 300), (60, 60, 200)):
        yield _at_most(_uses(articles, draw.sample(people[:pool], count), window), 800, draw)
    # Names of places and languages are more frequent, and say less about their contexts.
    common = Counter(m["entity"] for a in articles for m in a["mentions"] if m["entity"].isalpha())
    for count, most in (30, 100), (50, 250), (25, 500):
        names = draw.sample([name for name, _ in common.most_common(200) if name.istitle()], count)
        yield _at_most(_uses(articles, names, 300), most, draw)


def _at_most(uses: Collection, most: int, draw: random.Random) -> Collection:
    seen = defaultdict(itertools.count)
    return [use for use in draw.sample(uses, len(uses)) if next(seen[use["mentions"][0]["cluster"]]) < most]


def _passages(article: Document, count: int, window: int, draw: random.Random, *, telling: bool = False) -> Collection:
    """Pieces of an article, as texts about its subject. Most `telling` ones hold one of its favourite words."""
    text = article["text"]
    for word in article["id"].split():
        text = text.replace(word, "") if len(word) > 3 else text
    pieces = [text[start : start + 2 * window] for start in range(0, len(text) - 2 * window + 1, 2 * window)]
    if telling:
        words = [word for word, _ in Counter(re.findall(r"\w{7,}", text)).most_common(draw.choice((1, 1, 2, 3)))]
        pieces = [piece for piece in pieces if any(word in piece for word in words) or draw.random() < 0.005]
    found = []
    for piece in draw.sample(pieces[: 3 * count], min(count, len(pieces))):
        cut = max(piece.find(" ", draw.randrange(window)), 0) + 1
        mention = {"start": cut, "end": cut + 1, "cluster": article["id"]}
        found.append({"text": f"{piece[:cut]}X {piece[cut:]}", "mentions": [mention], "source": article["id"]})
    return found


def _stories(news: Collection) -> list[Collection]:
    """For each entity with a name of several words, the stories that mention it more than once."""
    reported = defaultdict(dict)
    for story in news:
        uses = Counter(m.get("entity") for m in story["mentions"])
        for m in story["mentions"]:
            if " " in (m.get("entity") or "") and uses[m["entity"]] > 1:
                about = {"text": story["text"], "mentions": [m | {"cluster": m["entity"]}]}
                reported[m["entity"]].setdefault(story["id"], _unlinked(about) | {"source": story["id"]})
    return [list(stories.values()) for stories in reported.values()]


def _namesakes(articles: Collection, stories: list[Collection], people: list[str], draw: random.Random) -> Collection:
    """A few names, each borne by a few well-known subjects and many obscure ones. No source tells of two of them."""
    window, source, documents, taken = draw.choice((150, 400, 1000, 2000)), draw.choice((0, 0, 1, 1, 2)), [], set()
    retold = draw.choice((0, 0, 0.3, 0.6))
    for _ in range(draw.choice((1, 1, 1, 1, 4))):
        name = common_name(draw) if draw.random() < 0.6 else f"{draw.choice(people)} {draw.choice(people)}"
        largest, slope = draw.choice((10, 30, 60, 120)), draw.uniform(0.8, 1.8)
        for rank in range(1, draw.choice((3, 10, 30, 60))):
            size = max(1, int(largest / rank**slope))
            if source == 0 or (source == 1 and size <= 2):
                found = _subject(articles, size, window, draw)
            elif source == 1:
                found = _uses(articles, [draw.choice(people[: max(30, 3000 // size)])], window)
            else:
                found = draw.choice([part for part in stories if min(size, 8) <= len(part) <= 2 * size + 1] or [[]])
            found = [document for document in found if document["source"] not in taken]
            taken.update(document["source"] for document in found)
            found = draw.sample(found, min(size, len(found)))
            found = [_retold(d, found[:i], draw) if i and draw.random() < retold else d for i, d in enumerate(found)]
            documents += [renamed(document, name) for document in found]
    return documents


def _retold(document: Document, earlier: Collection, draw: random.Random) -> Document:
    """News repeats itself: part of the text gives way to that of an earlier one on the same subject."""
    model = draw.choice(earlier)
    cut = model["mentions"][0]["end"] + draw.randrange(len(model["text"]) - model["mentions"][0]["end"] + 1)
    return model | {"text": f"{model['text'][:cut]} {document['text'][max(cut, document['mentions'][0]['end']) :]}"}


def _subject(articles: Collection, size: int, window: int, draw: random.Random) -> Collection:
    """Passages of one article. If it is too short, those of the articles that it links with both ways are added."""
    main = max(draw.sample(articles, size), key=lambda article: len(article["text"]))
    found, linked = _passages(main, size, window, draw), {m["entity"] for m in main["mentions"]}
    for other in articles if len(found) < size else ():
        if other["id"] in linked and any(m["entity"] == main["id"] for m in other["mentions"][:30]):
            found += [renamed(d, "X", main["id"]) for d in _passages(other, size // 3 + 1, window, draw)]
    return found[:size]


def _unlinked(story: Document) -> Document:
    m, text = story["mentions"][0], story["text"]
    before, after = text[: m["start"]], text[m["end"] :]
    for word in text[m["start"] : m["end"]].split():
        before, after = before.replace(word, ""), after.replace(word, "")
    return {
        "text": f"{before}X{after}",
        "mentions": [{"start": len(before), "end": len(before) + 1, "cluster": m["cluster"]}],
    }


def _notes(articles: Collection, people: list[str], draw: random.Random) -> Collection:
    """A handful of short notes on the bearers of one to three names. Some have a relative in the same line of work."""
    window, documents = draw.choice((30, 50, 100, 200)), []
    for _ in range(draw.choice((1, 1, 2, 3))):
        first, other, last = draw.sample(people, 3)
        first, last = strange_name(draw).split() if draw.random() < 0.5 else (first, last)
        name = draw.choice((last, *[f"{first} {last}"] * 4, f"{first} {other} {last}"))
        for _ in range(draw.choice((1, 1, 2, 2, 3))):
            found = _passages(draw.choice(articles), draw.choice((1, 2, 3, 4, 6)), window, draw, telling=True)
            if found and draw.random() < 0.15:
                relative = draw.choice((f"{other} {last}", f"{first} {other}", f"{other} {draw.choice(people)}"))
                documents.append(renamed(found.pop(), relative, relative))
            documents += [renamed(document, name) for document in found]
    return documents


def _reprints(articles: Collection, people: list[str], draw: random.Random) -> Collection:
    """A few notes in many copies, as form letters and signatures are. Some copies differ by a serial number."""
    window, numbered, documents = draw.choice((10, 20, 50, 200)), draw.random() < 0.3, []
    name = draw.choice((draw.choice(people), common_name(draw), strange_name(draw), strange_name(draw)))
    for _ in range(draw.choice((1, 1, 1, 2, 3))):
        for note in _passages(draw.choice(articles), 1, window, draw, telling=True):
            note = renamed(note, name)
            serials = [f" {n}" * numbered for n in range(draw.choice((3, 8, 20, 50, 120, 300)))]
            documents += [note | {"text": note["text"] + serial} for serial in serials]
    return documents


def _siblings(articles: Collection, people: list[str], draw: random.Random) -> Collection:
    """Short notes on two of one family and one trade, some of which name both. Most have lookalike forenames."""
    surname = draw.choice((draw.choice(people), strange_name(draw).split()[1]))
    forenames = lookalike_forenames(draw) if draw.random() < 0.7 else [common_name(draw).split()[0] for _ in range(2)]
    names, documents = [f"{forename} {surname}" for forename in forenames], []
    subject = max(draw.sample(articles, 3), key=lambda article: len(article["text"]))
    notes = _passages(subject, draw.choice((2, 3, 4, 6, 10)), draw.choice((30, 50, 100, 200)), draw, telling=True)
    for number, note in enumerate(notes):
        one, other = draw.sample(names, 2)
        note = renamed(note, one, one)
        if draw.random() < (0.2 if number else 0.8):
            text, (mention,) = note["text"], note["mentions"]
            cut = max(text.find(" ", mention["end"] + draw.choice((0, 0, 15, 40))), mention["end"])
            before = text[:cut] + draw.choice((" and ", " with ", ", ", ". "))
            second = {"start": len(before), "end": len(before) + len(other), "cluster": other}
            note |= {"text": before + other + text[cut:], "mentions": [mention, second]}
        documents.append(note)
    return documents


def _of_one_town(collection: Collection, draw: random.Random) -> Collection:
    """Namesakes in one archive share a few words, such as its places, that say nothing of who is who."""
    words = ("Vellin", "harbour", "Sarn")[: draw.choice((0, 1, 1, 2, 3))]
    return [d | {"text": " ".join([d["text"], *(word for word in words if draw.random() < 0.5)])} for d in collection]


def _framed(collection: Collection, draw: random.Random) -> Collection:
    """Notes and entries often open with the name, in the same few ways whoever bears it."""
    share, ways = draw.choice((0, 0, 0.5, 1, 1)), draw.choice((1, 2, 8))
    befores, afters = draw.sample(_BEFORE, ways), draw.sample(_AFTER, ways)

    def opened(document: Document) -> Document:
        (mention,), name, text = document["mentions"], name_in(document), document["text"]
        words = [*text[: mention["start"]].split(), *text[mention["end"] :].split()]
        before = draw.choice(befores).format(draw.choice([word for word in words if len(word) > 3] or ["note"]))
        text = f"{before}{name}{draw.choice(afters)}{' '.join(words)}"
        return document | {"text": text, "mentions": [mention | {"start": len(before), "end": len(before + name)}]}

    # In a long text, the words around the name would be lost to it.
    return [opened(d) if len(d["text"]) < 700 and draw.random() < share else d for d in collection]


def _varied(collection: Collection, draw: random.Random) -> Collection:
    """In some collections names are written in several ways, and some are all in lower case."""
    chance = draw.random()
    if chance < 0.1:
        return [renamed(document, name_in(document).lower()) for document in collection]
    if chance > 0.4:
        return collection
    return [renamed(d, _variant(name_in(d), draw)) if draw.random() < 0.35 else d for d in collection]


def _variant(name: str, draw: random.Random) -> str:
    given, _, last = name.rpartition(" ")
    slip = draw.randrange(1, max(len(last), 2))
    misspelt = f"{given} {last[:slip]}{draw.choice(('', 'e', 'l'))}{last[slip + draw.randrange(2) :]}".strip()
    if not given:
        return misspelt
    return draw.choice(
        (misspelt, last, f"{given[0]}. {last}", f"{last}, {given}", f"{last}, {given[0]}.", f"{given} R. {last}")
    )
