"""The names that a file has marked already."""

import re
from typing import NamedTuple

from homonym.formats.tei.pointers import Pointers
from homonym.formats.tei.transcript import Transcript, names
from homonym.formats.tei.tree import Element
from homonym.records import Mention
from homonym.text.kinds import ORGANIZATION, PERSON, PLACE, kind_of

NEW = "homonym:new-entity"  # in `ana`: the name points to a cluster, which no KB has yet

_TYPES = {
    **dict.fromkeys(("persName", "forename", "surname", "addName", "roleName"), "person"),
    **dict.fromkeys(("placeName", "geogName", "settlement", "country", "region", "district", "bloc"), "place"),
    "pubPlace": "place",
    "orgName": "organization",
    "title": "work",
}
NAMING = frozenset(_TYPES) | names("rs name author editor publisher docAuthor objectName eventName")
_SCORE = re.compile(r"0\.[0-9]{2}")
_ALWAYS_NAMES = names("persName placeName orgName geogName name")


class Mark(NamedTuple):
    start: int
    end: int
    element: Element
    ids: list[str]

    @property
    def is_new(self) -> bool:
        return NEW in self.element.get("ana").split()

    @property
    def score(self) -> float | None:
        """Of a link that homonym wrote, and nobody has confirmed. Editors mostly write a word there."""
        return float(cert) if _SCORE.fullmatch(cert := self.element.get("cert")) else None


def marks_in(part: Element, transcript: Transcript, pointers: Pointers) -> list[Mark]:
    """Every name with an id, and those without one that neither hold a name with an id nor lie in another name."""
    marks: dict[Element, Mark] = {}
    continued: dict[str, Element] = {}  # by the pointer to the next piece of its name
    for element in part.below(*NAMING, "ref"):
        ids = pointers.ids(element)
        if (span := transcript.span(element)) is None:
            continue
        first = continued.pop(f"#{element.id}", None)
        if first is not None and not transcript.text[marks[first].end : span[0]].strip():
            marks[first] = marks[first]._replace(end=max(span[1], marks[first].end))
        elif ids or _is_name(element):
            marks[first := element] = Mark(*span, element, ids)
        if first is not None and element.get("next"):
            continued[element.get("next")] = first
    holding = {above for mark in marks.values() if mark.ids for above in mark.element.ancestors()}
    marks = {element: mark for element, mark in marks.items() if mark.ids or element not in holding}
    by_span: dict[tuple[int, int], Mark] = {}
    for element, mark in marks.items():
        if mark.ids or not any(above in marks for above in element.ancestors()):
            by_span.setdefault((mark.start, mark.end), mark)
    return sorted(by_span.values(), key=lambda mark: (mark.start, -mark.end))


def type_of(element: Element) -> str:
    return _TYPES.get(element.name) or (element.get("type") if element.name in ("rs", "name") else "")


def as_mention(mark: Mark, text: str) -> Mention:
    mention: Mention = {"start": mark.start, "end": mark.end, "text": text[mark.start : mark.end]}
    if mark.ids and mark.is_new:
        mention |= {"entity": None, "cluster": mark.ids[0]}
    elif mark.ids:
        mention |= {"entity": mark.ids[0]} | ({"accept": mark.ids[1:]} if mark.ids[1:] else {})
        mention |= {} if mark.score is None else {"score": mark.score}
    return mention | ({"type": type_} if (type_ := type_of(mark.element)) else {})


def _is_name(element: Element) -> bool:
    is_typed = element.name == "rs" and kind_of(element.get("type")) & (PERSON | PLACE | ORGANIZATION)
    return element.name in _ALWAYS_NAMES or bool(is_typed)
