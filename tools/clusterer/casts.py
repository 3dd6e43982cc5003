"""Invented names in real texts: relatives, nicknames, and strangers who share a name."""

import functools
import itertools
import re
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from random import Random

from faker.providers.person.en_US import Provider
from nicknames import NickNamer

from homonym.records import Document
from tools.ranker.invented import invented_trial
from tools.renaming import rewritten

_nicknames = functools.cache(NickNamer)
_FULL_NAME = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+")


def common_name(draw: Random) -> str:
    """The census's commonest names, the very commonest most often."""
    tables = draw.choice((Provider.first_names_male, Provider.first_names_female)), Provider.last_names
    return " ".join(draw.choices(list(table), [share**2 for share in table.values()])[0] for table in tables)


def strange_name(draw: Random) -> str:
    """One that no word list has. Such a name has few bearers, but may well have two."""

    def word(syllables: int) -> str:
        letters = (draw.choice("bdfghklmnprstv") + draw.choice("aeiou") for _ in range(syllables))
        return ("".join(letters) + draw.choice(("", "k", "n", "rn", "ld", "st"))).title()

    return f"{word(draw.choice((1, 2, 2)))} {word(draw.choice((2, 2, 3)))}"


def lookalike_forenames(draw: Random) -> tuple[str, str]:
    """Two people's, such as `Paul` and `Paula`."""
    return tuple(draw.sample(draw.choice(_lookalikes()), 2))


@functools.cache
def _lookalikes() -> list[tuple[str, str]]:
    names = sorted({*Provider.first_names_female, *Provider.first_names_male})
    men, women = Provider.first_names_male, Provider.first_names_female
    return [
        (one, other)
        for one, other in itertools.combinations(names, 2)
        if one[0] == other[0]
        and SequenceMatcher(None, one, other).ratio() >= 0.75
        and one not in _short_forms(other)
        and other not in _short_forms(one)
        # Two of one sex that are all but the same, such as `Sara` and `Sarah`, are as often one person's.
        and ((one in men, one in women) != (other in men, other in women) or one[:3] != other[:3])
    ]


def invented(data: Path, number: int) -> list[Document]:
    """The ranker's invented stories, in many languages. Those whom its list lacks have no label."""
    return [
        document | {"mentions": [m | {"entity": None, "cluster": m["entity"]} for m in document["mentions"]]}
        for document in invented_trial(data, number).gold
    ]


def nicknamed(books: list[Document], draw: Random) -> list[Document]:
    """Those whom a book calls by one name get another, and are at times called by a short form of it."""
    names = [name for name in (*Provider.first_names_female, *Provider.first_names_male) if _short_forms(name)]
    casts: dict[str, list[str]] = {}

    def rename(label: str, written: str, _: bool) -> str:
        if written not in Provider.first_names:
            return written
        if label not in casts:
            name = draw.choice(names)
            casts[label] = [name] * draw.choice((1, 2, 4)) + draw.sample(_short_forms(name), 1)
        return draw.choice(casts[label])

    single = {m["cluster"] for b in books for m in b["mentions"] if " " in b["text"][m["start"] : m["end"]]}
    return [rewritten(book, lambda c, w, f: w if c in single else rename(c, w, f)) for book in books]


def recast(stories: list[Document], draw: Random) -> list[Document]:
    """People of one story become a family, and some in different stories get the same common name."""
    forms: dict[str, tuple[list[str], list[str]]] = {}
    shared, commons = defaultdict(set), [common_name(draw) for _ in range(len(stories) // 30 + 1)]
    for number, story in enumerate(stories):
        written = {m["cluster"]: story["text"][m["start"] : m["end"]] for m in reversed(story["mentions"])}
        cast = [label for label, name in written.items() if _FULL_NAME.fullmatch(name) and label not in forms]
        cast = [label for label in cast if written[label].split()[0] in Provider.first_names]
        if len(cast) > 1 and draw.random() < 0.5:
            surname, titles = written[cast[0]].split()[1], draw.sample(["Mr.", "Mrs.", "Miss", "", ""], 5)
            for label, title in zip(cast[: draw.randint(2, 5)], titles, strict=False):
                forms[label] = _relative(surname, title, draw)
        elif cast and number not in shared[name := draw.choice(commons)]:
            shared[name].add(number)
            forms[cast[0]] = [name], [name, *[name.split()[1]] * 3]

    def rename(label: str, written: str, is_first: bool) -> str:
        return draw.choice(forms[label][not is_first]) if label in forms else written

    return [rewritten(story, rename) for story in stories]


def saga(books: list[Document], draw: Random) -> list[Document]:
    """Several books become one long one, or its chapters, about a few families."""
    cast, surnames = [], draw.sample(list(Provider.last_names), draw.randint(3, 7))
    for surname in surnames:
        titles = draw.sample(["Mr.", "Mr.", "Mrs.", "Mrs.", "Miss", "Miss", "", "", "", ""], draw.randint(1, 7))
        for title in [*dict.fromkeys(filter(None, titles)), *(title for title in titles if not title)]:
            introduced, later = _relative(surname, title, draw)
            # Where a family has a `Mr.`, the bare surname is his.
            bare = [surname] * draw.choice((0, 1, 3, 8)) if title == "Mr." else []
            cast.append([*introduced[:2], *later * 6, *bare * 3])
    homes = [[f"{surname} {draw.choice(('House', 'Lodge', 'Park', 'Hall', 'Street', 'Farm'))}"] for surname in surnames]
    fame, parts = [draw.paretovariate(0.9) for _ in cast], []
    people, places, cast = range(len(cast)), range(len(cast), len(cast) + len(homes)), cast + homes
    for book in books:
        types = {m["cluster"]: m["type"] for m in book["mentions"]}
        roles = {label: draw.choices(people, fame)[0] for label, type_ in types.items() if type_ == "person"}
        roles |= {label: draw.choice(places) for label in types if label not in roles and draw.random() < 0.3}
        mentions = [m | {"cluster": roles.get(m["cluster"])} for m in book["mentions"]]
        parts.append(rewritten(book | {"mentions": mentions}, lambda c, w, _: w if c is None else draw.choice(cast[c])))
    return parts if draw.random() < 0.3 else [_joined(parts)]


def _joined(documents: list[Document]) -> Document:
    text, mentions = "", []
    for document in documents:
        mentions += [m | {"start": m["start"] + len(text), "end": m["end"] + len(text)} for m in document["mentions"]]
        text += document["text"] + "\n\n"
    return {"text": text, "mentions": mentions}


def _relative(surname: str, title: str, draw: Random) -> tuple[list[str], list[str]]:
    """How someone is introduced, and what they are called later."""
    is_male = title == "Mr." or (not title and draw.random() < 0.5)
    forename = draw.choice(list(Provider.first_names_male if is_male else Provider.first_names_female))
    familiar = [forename] * 2 + draw.sample(_short_forms(forename), min(len(_short_forms(forename)), 1))
    if not title:
        return [f"{forename} {surname}", f"{'Mr.' if is_male else 'Miss'} {forename} {surname}", forename], familiar
    titled = [f"{title} {surname}"] * 3
    return (titled, titled) if draw.random() < 0.6 else ([f"{forename} {surname}", *titled[:1]], titled + familiar[:1])


def _short_forms(name: str) -> list[str]:
    return [short.title() for short in sorted(_nicknames().nicknames_of(name))]
