"""Small invented lists, with documents about them. Real collections have too few of the rarer forms and traps.

The names are put into the sentences of the training files in `names/`, and of German letters. The labels follow from
how they were made.
"""

import functools
import itertools
import re
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import homonym
from homonym.names.lexicon import PROPER
from homonym.names.parsing import parse_strings
from tools.ranker.trials import Trial, without_labels
from tools.ranker.world import UNSPACED, Thing, World

# The sentences of each file carry the names of these locales. The last ones get random words of their own.
_LOCALES = {
    "names/en-train": "en_US en_GB en_US en_IE en_US en_GB fi_FI",
    "names/novels-train": "en_US en_GB en_GB fr_FR",
    "names/da-train": "da_DK sv_SE fi_FI nl_NL",
    "names/hr-train": "hr_HR pl_PL cs_CZ tr_TR",
    "names/pt-train": "pt_BR es_ES it_IT",
    "own/schnitzler/train": "de_DE de_DE de_DE",
    "": "ru_RU ru_RU uk_UA he_IL ar_AA ko_KR el_GR zh_CN",
}
_SLOT, _DOCUMENTS = "\0", 70
_TAG, _TAG_OR_TITLE = re.compile("#"), re.compile(r"#|(?:Mrs?|Ms|Dr|Col|Miss|Herr|Frau|Madame)\.? (?=\S+ \S)")
_UNFIT = re.compile(rf"\w{_SLOT}|{_SLOT}(?:\w| ?{_SLOT})|\b(?:M[rs]s?|Dr|Miss|Sir|Herrn?|Frau|[A-Z])\.? {_SLOT}")
_EVEN_LISTS = 120  # the later ones have favourites among their entities, and documents that digress more
_UNMIXED_LISTS = 600  # in the later ones, a person, a place and a firm often share a name
_KINDS = ("person", "place", "organization")


class _Carrier(NamedTuple):
    pieces: list[str]  # around the names
    kinds: list[str]
    names: tuple[str, ...] = ()  # those that stood there


@functools.cache
def _carriers(path: Path) -> list[_Carrier]:
    """A title or an initial would not suit every name."""
    carriers = []
    for document in homonym.read(path):
        text, kinds = document["text"], []
        for mention in sorted(document["mentions"], key=lambda each: -each["start"]):
            text = text[: mention["start"]] + _SLOT + text[mention["end"] :]
            kinds.append((mention.get("type", ""), document["text"][mention["start"] : mention["end"]]))
        for line in re.split(r"\n|(?<=[a-z]{3}[.!?]) (?=[A-Z])", text):
            own = [kinds.pop() for _ in range(line.count(_SLOT))]
            if 20 < len(line) < 200 and not _UNFIT.search(line):
                carriers.append(_Carrier(line.split(_SLOT), [each[0] for each in own], tuple(each[1] for each in own)))
    return carriers


@functools.cache
def _famous_words(path: Path) -> list[str]:
    """Real names of one word. Without them, only a name that no word list has would be sure to be the listed one."""
    names = {each["text"][m["start"] : m["end"]] for each in homonym.read(path) for m in each["mentions"]}
    words = sorted(name for name in names if re.fullmatch("[A-Z][a-z]{3,}", name))
    return list(itertools.compress(words, parse_strings(words).words["flags"] & PROPER))


def _random_carriers(locale: str, random: Random) -> list[_Carrier]:
    fake, space = World(locale, random, ["-"]).fake, "" if locale[:2] in UNSPACED else " "
    word = (lambda: fake.job().split()[0]) if locale == "ko_KR" else fake.word
    carriers = []
    for _ in range(300):
        kinds = random.choices(["person", "place"], k=random.randrange(3))
        pieces = [space + space.join(word().lower() for _ in range(random.randint(1, 5))) + space for _ in (*kinds, 0)]
        pieces[0] = pieces[0].lstrip().capitalize() * (random.random() < 0.9)
        carriers.append(_Carrier([*pieces[:-1], pieces[-1].rstrip() + "."], kinds))
    return carriers


def _with_nouns(carriers: list[_Carrier], random: Random) -> list[_Carrier]:
    """Letters seldom put a noun beside a name, as in `die Opern Tamms` or `dass Tamm Bilder malt`. Other prose does."""
    text = " ".join(piece for each in carriers for piece in each.pieces)
    nouns, changed = re.findall(r"\b(?:d[ei][ers]|das|ein\w*|mein\w*) ([A-Z]\w{3,})", text), []
    for carrier in carriers:
        pieces = list(carrier.pieces)
        for slot in range(len(carrier.kinds)):
            pieces[slot] += f"{random.choice(nouns)} " * (pieces[slot].endswith(" ") and random.random() < 0.25)
            pieces[slot + 1] = f" {random.choice(nouns)}" * (random.random() < 0.2) + pieces[slot + 1]
        changed.append(carrier._replace(pieces=pieces))
    return changed


def invented_trial(data: Path, number: int) -> Trial:
    random = Random(number)
    file, locale = random.choice([(file, each) for file, locales in _LOCALES.items() for each in locales.split()])
    carriers = _carriers(data / f"{file}.jsonl.gz") if file else _random_carriers(locale, random)
    carriers = random.sample(carriers, min(len(carriers), 250))
    if locale == "de_DE":
        carriers = _with_nouns(carriers, random)
    famous = _famous_words(data / "news/aida-train.jsonl.gz") if file and random.random() < 0.6 else []
    story = _Story(locale, random, carriers, famous, is_even=number < _EVEN_LISTS)
    if number >= _UNMIXED_LISTS:
        story.mix_kinds()
    gold = [story.document() | {"id": str(each)} for each in range(_DOCUMENTS)]
    labelled = [story.document() for _ in range(random.choice([3, 10, 40, 100]))]
    if random.random() < 0.6:  # as on a wiki, which links an entity once a page
        for document in labelled:
            firsts = {each["entity"]: each for each in reversed(document["mentions"]) if each["entity"]}
            document["mentions"] = sorted(firsts.values(), key=lambda each: each["start"])
    known = random.choices([[], without_labels(gold), without_labels(gold, spans=False), labelled], [6, 1, 3, 3])[0]
    return Trial(story.records(), known, gold, is_complete=True)


class _Story:
    def __init__(
        self, locale: str, random: Random, carriers: list[_Carrier], famous: list[str], *, is_even: bool
    ) -> None:
        self.random, self.carriers, self.digressions = random, carriers, 0.15 if is_even else 0.5
        text = " ".join(piece for carrier in carriers for piece in carrier.pieces)
        words = sorted({word for word in re.findall(r"[^\W\d_]{2,14}", text) if word == word.lower()})
        self.topical = [word for word in words if len(word) > 4] or words
        self.glue = [word for word in text.split() if len(word) < 4 and word.isalpha()] or [""]
        seen = " ".join([text, *(name for carrier in carriers for name in carrier.names)])
        famous = [word for word in random.sample(famous, min(len(famous), 300)) if word not in seen]
        self.world = World(locale, random, words if len(words) < 100 else [w for w in words if len(w) > 2], famous)
        families = round(2 * 30 ** random.random() ** 1.5)
        # A watch list is the case where most names in the text are not the list's business.
        self.strangers = random.uniform(0.5, 0.9) if self._may(0.3) else random.uniform(0, 0.15)
        self.things, self.topics = [], []
        for _ in range(families):
            shared = random.choices(self.topical, k=3)  # relatives and neighbours are written of in the same words
            for thing in self.world.family():
                self.things.append(thing)
                self.topics.append(random.choices(self.topical, k=random.randint(1, 5)) + shared[: random.randrange(4)])
        for thing in () if is_even else self.things:
            thing.weight *= random.lognormvariate(0, 1.3)
        for thing in random.sample(self.things, len(self.things) // 3 * self._may(0.3)):
            self.world.give_alias(thing)
        self.everyday = sorted({name.lower() for each in self.things for name in (each.name, *each.short)} & set(words))
        share = random.uniform(0.55, 0.9)
        self.listed = {n for n, thing in enumerate(self.things) if random.random() < share * thing.listed} | {0}
        era = random.randint(1650, 1930)
        self.born = [
            era + random.randint(-30, 30) if self._may(0.6) else random.randint(1600, 1990) for _ in self.things
        ]
        for number, thing in enumerate(self.things):  # most namesakes are generations apart
            if any(each.name == thing.name for each in self.things[:number]) and self._may(0.6):
                self.born[number] = self.born[number - 1] - random.randint(40, 300)
        self.described, self.dated, self.typed, self.inverted, self.qualified, self.typed_mentions = (
            self._may(chance) for chance in (0.65, 0.35, 0.4, 0.2, 0.3, 0.15)
        )
        self.marks_titles, self.ranked = self._may(0.5), self._may(0.2)

    def _may(self, chance: float) -> bool:
        return self.random.random() < chance

    def mix_kinds(self) -> None:
        """Or the weights would take a type for a sign of which namesake is meant, and trust it over a popularity."""
        random, count = self.random, len(self.things)
        for number in random.sample(range(count), (count + 2) // 3):
            thing = self.things[number]
            kind, weight = random.choice(_KINDS), thing.weight * random.lognormvariate(0, 1.5)
            self.listed |= {len(self.things)} if number in self.listed else set()
            self.things.append(replace(thing, kind=kind, weight=weight, region=""))
            self.topics.append(random.choices(self.topical, k=random.randint(1, 5)))
            self.born.append(self.born[number])
        self.typed, self.ranked = self._may(0.85), self._may(0.6)

    def records(self) -> list[dict]:
        records, is_mixed, dates_in_name, inverted = [], self._may(0.3), self._may(0.4), self.inverted
        scale = 10 ** self.random.uniform(1, 4)
        for number in sorted(self.listed):
            thing, born = self.things[number], self.born[number]
            if is_mixed:  # several hands have kept it
                dates_in_name, inverted = self._may(0.4), self._may(0.4)
            record = {
                "id": str(number),
                "name": (inverted and thing.heading) or thing.name,
                "aliases": thing.aliases,
            }
            if self.qualified and thing.region:
                record["name"] += self.random.choice([f", {thing.region}", f" ({thing.region})"])
            if self.described and not (is_mixed and self._may(0.2)):
                words = [f"{self.random.choice(self.glue)} {word}" for word in self.topics[number]]
                record["description"] = " ".join([*words, thing.region * (not self.qualified)]).strip() + "."
            if self.dated and thing.kind == "person":
                if dates_in_name:
                    record["name"] += f" ({born}-{born + 75})"
                else:
                    record |= {"born": born} | ({"died": born + 75} if self._may(0.7) else {})
            if self.ranked and self._may(0.9):
                record["popularity"] = round(scale * (thing.weight * self.random.lognormvariate(0, 0.7)) ** 2)
            records.append(record | ({"type": thing.kind} if self.typed else {}))
        return records

    def document(self) -> dict:
        random, text, mentions, cast, year = self.random, "", [], {}, None
        is_register = self._may(0.07)
        for _ in range(random.choice([1, 1, 1, 1, 2, 2, 3, 6])):
            pieces, kinds, names = _Carrier(["", "\n"], [""]) if is_register else self._carrier()
            if names and self._may(self.strangers):
                for piece, name in zip(pieces, names, strict=False):
                    text += piece + name
                    mentions.append({"start": len(text) - len(name), "end": len(text), "entity": None})
                text += pieces[-1] + " "
                continue
            pieces = list(pieces)
            chosen = [self._referent(kind, cast, year) for kind in kinds]
            for number in chosen:
                if self.things[number].kind == "person" and year is None:
                    year = self.born[number] + random.randint(18, 85)
                    if self.dated and self._may(0.3):
                        pieces[0] = f"{year}: {pieces[0]}"
                has_namesake = sum(each.name == self.things[number].name for each in self.things) > 1
                for word in random.choices(
                    self.topics[number], k=random.choice([0, 0, 0, 1, 1, 2]) + (has_namesake and self._may(0.5))
                ):
                    self._slip_in(pieces, word)
            text += pieces[0]
            for number, piece in zip(chosen, pieces[1:], strict=True):
                name = self._name(number, cast, is_register)
                unmarked = (_TAG if self.marks_titles else _TAG_OR_TITLE).match(name)
                start, text = len(text) + (unmarked.end() if unmarked else 0), text + name
                mentions.append(
                    {"start": start, "end": len(text), "entity": str(number) if number in self.listed else None}
                )
                if self.typed_mentions:
                    mentions[-1]["type"] = self.things[number if self._may(0.93) else 0].kind
                text += self._aside(number, cast) * (not is_register) + piece
                cast[number] = True
            text += random.choice("  \n") * (not is_register)
        if self._may(self.digressions):
            before = self._digression(cast) * self._may(0.5)
            text = before + text + self._digression(cast)
            mentions = [each | {key: each[key] + len(before) for key in ("start", "end")} for each in mentions]
        if self._may(0.1) and len(text.upper()) == len(text.lower()) == len(text):
            text = random.choice([text.upper(), text.lower()])
        is_dated = (
            year
            and self._may(0.7)
            and all(self.born[each] < year for each in cast if self.things[each].kind == "person")
        )
        if is_dated and self.dated and self._may(0.1):  # it is about their earlier namesakes
            people = {str(each): self.born[each] for each in cast if self.things[each].kind == "person"}
            year, mentions = (
                min(people.values()) - random.randint(2, 90),
                [each | {"entity": None} if each["entity"] in people else each for each in mentions],
            )
        return {"text": text, "mentions": mentions} | ({"date": str(year)} if is_dated else {})

    def _digression(self, cast: dict) -> str:
        """Sentences without names, in the words of a namesake."""
        names = {self.things[each].name for each in cast}
        others = [n for n, each in enumerate(self.things) if each.name in names and n not in cast]
        plain, text = [each for each in self.carriers if not each.kinds], ""
        topic = self.topics[self.random.choice(others)] if others and plain else []
        for _ in range(self.random.randint(2, 12) if topic else 0):
            pieces = list(self.random.choice(plain).pieces)
            self._slip_in(pieces, self.random.choice(topic))
            text += pieces[0] + " "
        return text

    def _carrier(self) -> _Carrier:
        """Some have a listed name as an everyday word."""
        carrier = self.random.choice(self.carriers)
        for _ in range(3 * self._may(0.9)):
            carrier = carrier if carrier.kinds else self.random.choice(self.carriers)
        has_everyday_word = self.everyday and self._may(0.25)
        if not has_everyday_word:
            return self._with_opening(carrier) if self._may(0.08) else carrier
        pieces, word = list(carrier.pieces), self.random.choice(self.everyday)
        if pieces[0] and self._may(0.45):
            pieces[0] = f"{word.title()} {pieces[0][0].lower()}{pieces[0][1:]}"
        else:
            self._slip_in(pieces, word)
        return carrier._replace(pieces=pieces)

    def _with_opening(self, carrier: _Carrier) -> _Carrier:
        """The first name comes straight after the sentence's first word, as in `Later Tamm left`."""
        opening = self.random.choice(self.random.choice(self.carriers).pieces[0].split() or [""]).lower()
        if not carrier.kinds or not opening.isalpha():
            return carrier
        return carrier._replace(pieces=[opening.title() + " ", *carrier.pieces[1:]])

    def _slip_in(self, pieces: list[str], word: str) -> None:
        which = self.random.choices(range(len(pieces)), [piece.count(" ") + 0.01 for piece in pieces])[0]
        spaces = [at for at, character in enumerate(pieces[which]) if character == " "] or [len(pieces[which]) // 2]
        at = self.random.choice(spaces)
        pieces[which] = f"{pieces[which][:at]} {word}{pieces[which][at:]}"

    def _referent(self, kind: str, cast: dict, year: int | None) -> int:
        if cast and self._may(0.4):
            return self.random.choice(list(cast))
        weights, named = [], {word for each in cast for word in self.things[each].name.split()}
        for number, thing in enumerate(self.things):
            is_of_the_time = not self.dated or thing.kind != "person" or not year or 15 < year - self.born[number] < 100
            related = not named.isdisjoint(thing.name.split())
            weight = thing.weight * (3 if thing.kind == kind else 1) * (1 if is_of_the_time else 0.01)
            weights.append(weight * (number in self.listed or 0.8) * (1 + 2 * related))
        return self.random.choices(range(len(weights)), weights)[0]

    def _name(self, number: int, cast: dict, is_register: bool) -> str:
        thing: Thing = self.things[number]
        if is_register:
            return thing.heading or thing.name
        if thing.short and self._may(0.7 if number in cast else 0.35 if thing.is_brand else 0.1):
            return self.world.vary(self.random.choice(thing.short))
        return self.world.vary(self.random.choice(thing.forms) if thing.forms and self._may(0.45) else thing.name)

    def _aside(self, number: int, cast: dict) -> str:
        """What a writer adds to say who is meant: the more so, if it is not the one whom a reader would expect."""
        thing = self.things[number]
        if number in cast:
            return ""
        if thing.region and self._may(0.3):
            return self.random.choice([f", {thing.region}", f" ({thing.region})"])
        if not self.world.is_latin or not self._may(0.85 if self.described and not thing.listed else 0.05):
            return ""
        words = [
            self.random.choice(self.topics[number] if self._may(0.9) else self.topical),
            self.random.choice(self.topical),
        ]
        return f", a {' '.join(words)},"
