"""Abbreviations that a text defines, as in `Kestrel Works (KW)`, by the method of Schwartz and Hearst (2003)."""

import re
from typing import NamedTuple

from homonym.records import Document

_SHORT_FORM = re.compile(r"\( ?(\w[\w/&.+-]{1,9}) ?[;,)]")
_CLAUSE_END = re.compile(r".*(?:[;:()\[\]\n]|\. )", re.DOTALL)
_LONGEST_LONG_FORM = 150


class Abbreviation(NamedTuple):
    short: str
    long: str
    long_end: int  # positions in the text
    short_start: int


def find_abbreviations(text: str, start: int, end: int) -> dict[str, Abbreviation]:
    """The first definition of each short form in `text[start:end]`."""
    found: dict[str, Abbreviation] = {}
    for match in _SHORT_FORM.finditer(text, start, end):
        short = match[1]
        if short in found or short.lower() == short or (len(short) > 4 and short.istitle()):
            continue
        before = text[max(start, match.start() - _LONGEST_LONG_FORM) : match.start()]
        clause = before.rstrip()
        long_end = match.start() - len(before) + len(clause)
        if boundary := _CLAUSE_END.match(clause):
            clause = clause[boundary.end() :]
        if long := _long_form(short, clause):
            found[short] = Abbreviation(short, long, long_end, match.start(1))
    return found


def spell_out(document: Document, names: list[str]) -> list[str]:
    """The mentions' texts, with each abbreviation replaced where the document has `long form (LF)`."""
    text, mentions = document["text"], document["mentions"]
    if not any(text[mention["start"] - 1] == "(" for mention in mentions):
        return names
    by_end = {mention["end"]: name for mention, name in zip(mentions, names, strict=True)}
    defined = find_abbreviations(text, 0, len(text)).values()
    long_forms = {found.short: by_end[found.long_end] for found in defined if found.long_end in by_end}
    return [long_forms.get(name, name) for name in names]


def _long_form(short: str, clause: str) -> str | None:
    letters = [letter.lower() for letter in short if letter.isalnum()]
    words = clause.split(" ")[-min(len(letters) + 5, 2 * len(letters)) :]
    # Initials come first, in any order: Latin and French short forms often reverse them.
    if len(words) >= len(letters) and sorted(word[:1].lower() for word in words[-len(letters) :]) == sorted(letters):
        return " ".join(words[-len(letters) :])
    window = " ".join(words)
    place = len(window)
    for number, letter in reversed(list(enumerate(letters))):
        place -= 1
        while place >= 0 and (window[place].lower() != letter or (number == 0 and window[:place][-1:].isalnum())):
            place -= 1
        if place < 0:
            return None
    long = window[window.rfind(" ", 0, place) + 1 :]
    return long if len(long) > len(short) and short not in long.split() else None
