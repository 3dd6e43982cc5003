"""Life dates and coordinates in entity records. Their columns keep the user's names, and are copied to ours."""

import functools
import math

from homonym.formats.tabular.cells import has_value
from homonym.formats.tabular.columns import fold
from homonym.records import Entity
from homonym.text.degrees import degrees_of
from homonym.text.years import NO_YEAR, year_of

FACTS = {
    "born": "born birth birthdate birthday birthyear dateofbirth yearofbirth dob geboren geburtsdatum geburtsjahr",
    "died": "died death deathdate deathyear dateofdeath yearofdeath gestorben sterbedatum todesjahr",
    "lat": "lat latitude breitengrad",
    "lon": "lon lng long longitude längengrad",
}
_MOST_DEGREES = {"lat": 90, "lon": 360}
_FACT_OF = {header: fact for fact, headers in FACTS.items() for header in headers.split()}


def fact_of(header: object) -> str | None:
    return _FACT_OF.get(fold(header))


def with_facts(record: Entity) -> Entity:
    copies = [(fact, key) for fact, key in _columns(tuple(record)) if fact not in record]
    return record | {fact: record[key] for fact, key in copies if _is_readable(fact, record[key])} if copies else record


def unreadable_fact(entity: Entity) -> str:
    """The first one, or nothing."""
    for fact, key in reversed(_columns(tuple(entity))):
        if has_value(value := entity[key]) and not _is_readable(fact, value):
            return f"{key} {repr(value)[:60]}"
    return ""


def _is_readable(fact: str, value: object) -> bool:
    return (
        not math.isnan(degrees_of(value, _MOST_DEGREES[fact])) if fact in _MOST_DEGREES else year_of(value) != NO_YEAR
    )


@functools.lru_cache(256)
def _columns(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(fact, key) for key in reversed(keys) if (fact := fact_of(key))]
