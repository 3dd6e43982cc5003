"""The year in a date, however it is spelled."""

import datetime
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from homonym.records import Document

NO_YEAR = 0

_DATE_KEYS = ("date", "Date", "DATE")
_NO_DATE = ("", "None", "nan", "NaT", "<NA>")  # as JSON and DataFrames have a gap
_YEAR = re.compile(r"^(?:\+|(-))?(\d{4})(?:[01]\d[0-3]\d(?:t.*)?$|(?!\d))|(?<![\d:+])(?<!:\d\d -)(\d{4})(?![\d:])")
_EARLY_YEAR = re.compile(r"(?:(?:ca?|circa|about|um|fl)\.? ?)?(-)?(\d{3}(?=-\d\d-\d\d$)|\d{1,3}(?=\??$))[-\d?]*")
_AFTER_CHRIST = re.compile(r"^a\.?d\.?\s*|\s*(?:a\.?d\.?|c\.?e\.?)$")
_BEFORE_CHRIST = re.compile(r"\s*(?:b\.?c\.?(?:e\.?)?|v\. ?chr\.?)$")
_LIFE = re.compile(
    r"[(,（]\s*(?:(?:ca?|fl)\.\s?)?(\d{3,4})?\??\s?[-–—]\s?(?:ca?\.\s?)?(\d{3,4})?\??\s*[)）]?\.?$"
    r"|[(,]\s*(?:b\.|born|\*|geb\.)\s?(\d{3,4})\)?\.?$|[(,]\s*(?:d\.|died|†|gest\.)\s?(\d{3,4})\)?\.?$"
)
_LIFE_ENDS = frozenset(")）.?-–—0123456789")
_LATEST = 2200


def year_of(date: object) -> int:
    """Of a number, a date or text such as `1745-03-02`, `2 March 1745` and `c. 1745`; otherwise NO_YEAR."""
    if isinstance(date, datetime.date):
        return date.year if isinstance(date.year, int) else NO_YEAR
    if isinstance(date, float) and date.is_integer():
        date = int(date)
    if date is None or isinstance(date, bool | float | list | dict):
        return NO_YEAR
    text, before_christ = _BEFORE_CHRIST.subn("", str(date)[:100].strip().lower())
    text, after_christ = _AFTER_CHRIST.subn("", text)
    if not (found := _YEAR.search(text) or _EARLY_YEAR.fullmatch(text)):
        return NO_YEAR
    year = int(found[2] or found[3])
    if year < 100 and not (found[1] or before_christ or after_christ):  # a day, or a year without its century
        return NO_YEAR
    return -year if found[1] or before_christ else year if year <= _LATEST else NO_YEAR


def date_of(document: Document) -> object:
    """A table's header may have capitals."""
    for key in _DATE_KEYS:
        if key in document and str(date := document[key]) not in _NO_DATE:
            return date
    return None


def date_warning(document: Document, place: str) -> str:
    """Nothing, if it has no date or one that can be read."""
    if (date := date_of(document)) is None or year_of(date) != NO_YEAR:
        return ""
    return (
        f"{place}: the date {repr(date)[:60]} cannot be read, so it and any like it are not used. "
        "Write it as 1919 or 1919-06-28."
    )


def years_of(documents: Sequence[Document]) -> NDArray[np.int16]:
    return np.array([year_of(date_of(document)) for document in documents], np.int16)


def life_in_heading(name: str) -> tuple[int, int]:
    """The years of birth and death in `Kraus, Karl (1874-1936)`."""
    found = name[-1:] in _LIFE_ENDS and _LIFE.search(name[-40:])
    return (int(found[1] or found[3] or 0), int(found[2] or found[4] or 0)) if found else (NO_YEAR, NO_YEAR)
