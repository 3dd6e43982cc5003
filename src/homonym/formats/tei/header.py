"""What a header says of its document: title, date, sender and recipients."""

import re
from collections.abc import Iterable, Iterator

from homonym.formats.tei.transcript import text_of
from homonym.formats.tei.tree import Element
from homonym.text.years import NO_YEAR, year_of

OWN_ID = "homonym"  # the type of the `idno` in which our own files keep a document's id

_DATES = [name + end for name in ("when", "notBefore", "from", "notAfter", "to") for end in ("", "-iso")] + ["value"]
_AGENTS = ("persName", "orgName", "name", "rs")


def facts_of(part: Element) -> dict[str, str | list[str]]:
    headers = part.children("teiHeader")
    sent, received = (
        [each for each in _below(headers, "correspAction") if each.get("type") == kind] for kind in ("sent", "received")
    )
    statements = list(_below(headers, "titleStmt"))[:1]
    titles = sorted(_children(statements, "title"), key=_title_rank)
    facts: dict[str, str | list[str]] = {
        "id": next((each.get("n") for each in _below(headers, "idno") if each.get("type") == OWN_ID), ""),
        "title": next(filter(None, map(text_of, titles)), ""),
        "date": _date(part, headers, sent),
        "sender": _joined(_children(sent, *_AGENTS)),
        "recipients": list(filter(None, map(text_of, _children(received, *_AGENTS)))),
        "author": "" if sent else _joined(_children(statements, "author")),
    }
    return {key: value for key, value in facts.items() if value}


def date_in(element: Element) -> str:
    """From its attributes, those of a `date` inside, or its text. Of a range, the start."""
    holders = [element, *element.children("date")]
    dates = [re.sub(r"[T/].*", "", holder.get(name)) for holder in holders for name in _DATES]
    if not element.children() or holders[1:]:  # the text of a birthplace is no date
        dates += [text for text in map(text_of, holders[1:] or holders) if len(text) < 40]
    return next((date for date in dates if year_of(date) != NO_YEAR), "")


def _date(part: Element, headers: list[Element], sent: list[Element]) -> str:
    """When it was written. The `publicationStmt` has only the date of the edition."""
    texts = part.children("text")
    openers = (each for text in texts for each in text.below("dateline", "opener", outside=("note",)))
    in_text = list(filter(None, map(date_in, _below(openers, "date"))))
    for dates in (
        map(date_in, _children(sent, "date")),
        map(date_in, _below(_below(headers, "creation", "origin"), "date", "origDate")),
        map(date_in, [*_below(headers, "origDate"), *_below(texts, "docDate")]),
        in_text if len(set(map(year_of, in_text))) == 1 else [],
        map(date_in, _below(_children(_below(headers, "sourceDesc"), "bibl", "biblStruct", "biblFull"), "date")),
    ):
        if date := next(filter(None, dates), ""):
            return date
    return ""


def _title_rank(title: Element) -> tuple[bool, bool, bool]:
    """The piece's own title comes before that of its series."""
    return title.get("level") in ("s", "j"), title.get("level") != "a", title.get("type") not in ("", "main")


def _below(elements: Iterable[Element], *names: str) -> Iterator[Element]:
    return (found for element in elements for found in element.below(*names))


def _children(elements: Iterable[Element], *names: str) -> Iterator[Element]:
    return (found for element in elements for found in element.children(*names))


def _joined(elements: Iterable[Element]) -> str:
    return "; ".join(dict.fromkeys(filter(None, map(text_of, elements))))
