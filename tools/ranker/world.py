"""Invented people, places, organisations and things, in families whose names are easy to confuse."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random

from anyascii import anyascii
from faker import Faker
from nicknames import NickNamer

from tools.name_words import BUSINESSES

_LEGAL_FORMS = (
    ("Inc.", "Inc", "Incorporated"), ("Corporation", "Corp.", "Corp"), ("Ltd", "Ltd.", "Limited"), ("Company", "Co."),
    ("GmbH", "G.m.b.H."), ("AG", "A.G."), ("S.A.", "SA"), ("plc", "PLC"), ("LLC", "L.L.C."),
)  # fmt: skip
_TRADES = "Bank, Asset Management, Building Society, Railway, Brewery, Trust, Water Board, Mutual Fund, Gazette"
_BUSINESSES = [word.title() for word in BUSINESSES.split()]
_MEMORIALS = "Academy, High School, Foundation, Hall, Library, Prize, Street, Park, Clinic, Museum, Award"
_GRADES = "Memorial, Community, Technical, International, Junior, Research, Music"
_LANDMARKS = "Castle, Harbour, Station, Road, Hotel, Valley, United, Abbey, Airport, College, Heath"
_BODIES = "University of, Diocese of, Port of, Bank of, Friends of, Institute of, Museum of"
_SIDES = "North, South, East, West, Upper, Lower, New, Old, Great, Little"
_CONDITIONS = "disease, syndrome, anaemia, process, engine, reaction, virus"
_SURNAME_ENDINGS = "son, sen, man, mann, ton, er, ley, ini, ski, ez, ov"
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
_MISREADINGS = [("l", "1"), ("m", "rn"), ("rn", "m"), ("e", "c"), ("o", "0"), ("h", "b"), ("i", "l"), ("s", "f")]
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "å": "aa", "ø": "oe"})
_SLAVIC, _RUSSIAN = ("a", "em", "owi", "u", "ie", "om"), ("а", "ом", "у", "е", "ым", "ой")
# By language: its endings, and whether every word of a name takes one. Those of Hebrew and Arabic go in front.
_ENDINGS = {
    **dict.fromkeys(("de", "da", "sv"), (("s",), False)),
    **dict.fromkeys(("pl", "cs", "hr"), (_SLAVIC, True)),
    **dict.fromkeys(("ru", "uk"), (_RUSSIAN, True)),
    "fi": (("n", "ssa", "lle", "sta", "lla", "ksi"), False),
    "tr": (("'da", "'nin", "'ye"), False),
    "ko": (tuple("은는이가의을를와"), False),
    "he": (tuple("בלומ"), False),
    "ar": (tuple("بلو"), False),
}
UNSPACED = ("zh", "ja")
_nicknames = functools.cache(NickNamer)


@dataclass
class Thing:
    kind: str
    name: str
    forms: list[str] = field(default_factory=list)  # other ways to write it in full
    short: list[str] = field(default_factory=list)  # once it has been introduced
    aliases: list[str] = field(default_factory=list)
    heading: str = ""  # as a catalogue has it
    region: str = ""
    listed: float = 1.0  # how much likelier than others it is to be in a list
    weight: float = 1.0  # and to be mentioned
    is_brand: bool = False  # known by its short name alone


@functools.cache
def _faker(locale: str) -> Faker:
    fake = Faker(locale, use_weighting=False)
    if locale == "it_IT":  # its cities come from a set, whose order differs between processes
        provider = fake.provider("faker.providers.address")
        provider.cities = sorted(provider.cities)
    return fake


class World:
    def __init__(self, locale: str, random: Random, words: list[str], famous: Sequence[str] = ()) -> None:
        """`words` are everyday ones, and `famous` are well-known names."""
        self.famous = famous
        self.fake, self.random, self.words, self.language = _faker(locale), random, words, locale[:2]
        self.fake.seed_instance(random.getrandbits(32))
        self.is_latin = anyascii(self.fake.last_name())[:1] == self.fake.last_name()[:1] or words[0][0] < "ɐ"

    def family(self) -> list[Thing]:
        kinds = {self._people: 9, self._places: 5, self._firms: 5, self._words: 2.5, self._numbered: 1.5}
        chosen = list(kinds)[: 5 if self.is_latin else 2]
        things = self.random.choices(chosen, [kinds[each] for each in chosen])[0]()
        if self._may(0.15):
            things += [replace(things[0], kind=self.random.choice([things[0].kind, "work"]), region=self._coin())]
        if self._may(0.25):  # a stranger of the very same name
            things.append(replace(things[0], listed=0, weight=0.4))
        return things

    def give_alias(self, thing: Thing) -> None:
        """A short form that the list records, or another name altogether."""
        alias = self.random.choice([*thing.short[:1], thing.name.split()[-1], self._coin(), self.fake.name()])
        thing.aliases, thing.forms = [*thing.aliases, alias], [*thing.forms, *[alias] * (1 + len(thing.forms) // 2)]

    def vary(self, name: str) -> str:
        """As grammar, a typist or a scanner would change it."""
        words, random = name.split(), self.random
        if self.language in _ENDINGS and self._may(0.15 if _ENDINGS[self.language][0] == ("s",) else 0.45):
            endings, of_all = _ENDINGS[self.language]
            ending = random.choice(endings)
            if self.language in ("he", "ar"):
                return ending + name
            if of_all:
                return " ".join(
                    re.sub("[aeoyiайья]$", "", word) + ending if word[-1].isalpha() and len(word) > 3 else word
                    for word in words
                )
            return name + ending * name[-1].isalpha()
        if not self._may(0.2) or len(name) < 7:
            return name
        long = max(words, key=len)
        at, (right, wrong) = random.randrange(2, max(len(long) - 1, 3)), random.choice(_MISREADINGS)
        return random.choice(
            [
                name.replace(long, long[:at] + long[at + 1 :]),
                name.replace(long, long[:at] + random.choice("aeiouh") * self.is_latin + long[at:]),
                name.replace(right, wrong),
                name.replace(long, long[:at] + random.choice(["-\n", "-\r\n", "\xad\n"]) + long[at:])
                if len(long) > 5
                else name,
                name.translate(_UMLAUTS),
                anyascii(name) if self.is_latin or self.language in ("ru", "uk", "el") else name,
                name.replace(" ", random.choice("-\n"), 1),
                random.choice([name.upper(), name.lower(), name.capitalize()]) if len(words) > 1 else name.upper(),
                "#" + random.choice(["", "_"]).join(re.findall(r"\w+", random.choice([name, name.lower()]))),
            ]
        )

    def _may(self, chance: float) -> bool:
        return self.random.random() < chance

    def _pick(self, listing: str) -> str:
        return self.random.choice(listing.split(",")).strip()

    def _coin(self) -> str:
        """A word that no list of names has."""
        one, other = (self.fake.last_name().split()[-1] for _ in range(2))
        return one[: max(len(one) * 2 // 3, 2)] + other[len(other) // 2 :].lower()

    def _coin_or_borrow(self) -> str:
        return self.random.choice(self.famous) if self.famous and self._may(0.6) else self._coin()

    def _person(self, forename: str, surname: str, is_male: bool, suffix: str = "") -> Thing:
        if self.language in (*UNSPACED, "ko"):
            return Thing("person", surname + forename)
        title = self._pick("Mr., Mr, Sir, Herr, Dr., Col." if is_male else "Mrs., Miss, Ms., Frau, Dr., Lady")
        middle, name = self.fake.first_name(), f"{forename} {surname}{suffix}"
        forms = [f"{surname}, {forename}{suffix}"]
        if self.is_latin:
            forms += [
                f"{title} {name}",
                f"{forename[0]}. {surname}{suffix}",
                f"{forename} {middle[0]}. {surname}{suffix}",
            ]
            forms += [f"{forename[0]}. {surname}{suffix}"]
            nicknames = sorted(_nicknames().nicknames_of(forename))
            forms += [f"{self.random.choice(nicknames).title()} {surname}{suffix}"] * 2 if nicknames else []
        short = [
            surname,
            surname,
            f"{title} {surname}" if self.is_latin else surname,
            f"{title} {surname}" if self.is_latin else surname,
            forename,
        ]
        if self._may(0.15):
            name, forms = f"{forename} {middle} {surname}{suffix}", forms[:3] + [name] * 6
        return Thing(
            "person",
            name,
            forms,
            short,
            heading=f"{surname}, {name.removesuffix(suffix).removesuffix(' ' + surname)}{suffix}",
        )

    def _people(self) -> list[Thing]:
        is_male, surname = self._may(0.55), self._coin_or_borrow() if self._may(0.6) else self.fake.last_name()
        if self.language in (*UNSPACED, "ko"):
            surname = self.fake.last_name()
        forenames = {True: self.fake.first_name_male, False: self.fake.first_name_female}
        forename = forenames[is_male]()
        if self.is_latin and self._may(0.2):  # one with a twin of the other gender, such as Daniel
            starts = {forenames[not is_male]()[:4] for _ in range(200)}
            forename = next((each for _ in range(50) if (each := forenames[is_male]())[:4] in starts), forename)
        elif self.is_latin and self._may(0.25):  # the word lists know all of Faker's names, but not all real ones
            forename = self._coin()
        things = [self._person(forename, surname, is_male)]
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            male = self._may(0.4)
            things.append(self._person(forenames[male](), surname, male))
        if self._may(0.15):
            things.append(replace(things[0]))
        if self._may(0.2):
            things.append(self._person(forename, self._coin(), is_male))
        if not self.is_latin:
            return things
        alike = sorted({forenames[not is_male]() for _ in range(300)} - {forename})
        for each in [each for each in alike if each[:4] == forename[:4]][:1]:
            things.append(replace(self._person(each, surname, not is_male), listed=0.4, weight=2))
        if self._may(0.2):  # Nichols and Nicholson
            similar = self.random.choice([surname[:-1], surname[:-2], surname + self._pick(_SURNAME_ENDINGS)])
            things.append(replace(self._person(forename, similar or surname, is_male), listed=0.3))
        if is_male and self._may(0.25):
            wife = f"{self._pick('Mrs., Mrs, Madame')} {forename} {surname}"
            things.append(Thing("person", wife, short=[f"Mrs. {surname}"], listed=0.1))
        if is_male and self._may(0.25):
            suffixes = self.random.choice([(" Sr.", " Jr."), (", Sr.", ", Jr."), (" II", " III", " IV")])
            things[:1] = [self._person(forename, surname, True, suffix) for suffix in suffixes]
        if self._may(0.25):
            memorial = f"{self._pick(_GRADES) * self._may(0.3)} {self._pick(_MEMORIALS)}".strip()
            things.append(Thing("organization", f"{forename} {surname} {memorial}", listed=0.3))
        if self._may(0.15):
            things.append(Thing("place", surname))
        return things

    def _places(self) -> list[Thing]:
        name = self._coin_or_borrow() if self._may(0.7) else self.fake.city()
        things = [Thing("place", name, region=self._coin())]
        if self._may(0.2):
            things.append(Thing("place", name, region=self._coin()))
        if self._may(0.25):
            things.append(Thing("place", name[: len(name) * 3 // 5] + self._coin()[-4:].lower()))
        if not self.is_latin:
            return things
        sides = [f"{self._pick(_SIDES)} {name}" for _ in range(self.random.choice([0, 0, 0, 1, 2, 2]))]
        things += [Thing("place", each) for each in sides]
        if self._may(0.25):
            things.append(Thing("place", f"{name} {self._pick(_LANDMARKS)}"))
        if self._may(0.4):
            body = self._pick(_BODIES)
            things += [Thing("organization", f"{body} {each}") for each in sides or [name, self._coin()]]
        if self._may(0.2):
            things.append(self._person(self.fake.first_name_male(), name, True))
        return things

    def _trade(self) -> str:
        return self.random.choice(_BUSINESSES) if self._may(0.65) else self._pick(_TRADES)

    def _firm(self, core: str, trade: str) -> Thing:
        name = f"{core} {trade}".strip()
        if self._may(
            0.3 if trade in ("", *_BUSINESSES) else 0.1
        ):  # the list has the short name, and the text the registered one
            forms = [f"{each} {self.random.choice(_LEGAL_FORMS)[0]}" for each in (name, core)]
            return Thing("organization", core, [name, *forms])
        if self._may(0.45):
            return Thing("organization", name, [f"{name} {self.random.choice(_LEGAL_FORMS)[0]}"], [core], is_brand=True)
        legal = self.random.choice(_LEGAL_FORMS)
        forms = [name] * 6 + [f"{name} {each}" for each in legal]
        return Thing(
            "organization", f"{name}{self.random.choice(['', '', ','])} {legal[0]}", forms, [core, name], is_brand=True
        )

    def _firms(self) -> list[Thing]:
        core = self.fake.last_name() if self._may(0.2) else self._coin_or_borrow()
        trade = self._trade() * self._may(0.8)
        things = [self._firm(core, trade)]
        if self._may(0.25):
            things.append(self._firm(core, self._trade()))
        if self._may(0.5):
            things.append(self._firm(self._coin()[:3] + core[3:] if self._may(0.2) else self._coin(), trade))
        if self._may(0.15):
            things += [Thing("organization", f"St {self.fake.first_name()} {trade or 'Church'}") for _ in range(2)]
        return things

    def _words(self) -> list[Thing]:
        """Names that are everyday words."""
        word = self.random.choice(self.words)
        if self._may(0.6):
            return [
                Thing("work", word.title())
                if self._may(0.5)
                else self._firm(word.title(), self._trade() * self._may(0.5))
            ]
        short = self.random.choice([each for each in self.words if len(each) < 6] or [word]).upper()
        starts = {each[0].upper(): each.title() for each in self.random.sample(self.words, min(300, len(self.words)))}
        name = " ".join(starts.get(letter, letter + "ine") for letter in short)
        return [Thing("organization", name, [short] * 3, [short], [short])]

    def _numbered(self) -> list[Thing]:
        numbers = self.random.sample(range(1, len(_ROMAN) + 1), 3)
        if self._may(0.5):
            name = self.fake.first_name_male()
            return [
                Thing("person", f"{name} {_ROMAN[n - 1]}", [f"King {name} {_ROMAN[n - 1]}"], [name]) for n in numbers
            ]
        name, word = f"{self._coin()} {self._pick(_CONDITIONS)}", self._pick("type, class, stage")
        things = []
        for n in numbers:
            forms = [form for each in (n, _ROMAN[n - 1]) for form in (f"{word} {each} {name}", f"{name} {word} {each}")]
            listed = self.random.choice(forms)
            things.append(Thing("work", listed[0].upper() + listed[1:], forms * 2))
        return things
