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
_FACT_OF = {header: fact for fact, headers in FACTS.items() for header in headers.split()}


def fact_of(header: object) -> str | None:
    return _FACT_OF.get(fold(header))


def with_facts(record: Entity) -> Entity:
    copies = _copies(tuple(record))
    return record | {fact: record[key] for fact, key in copies if has_value(record[key])} if copies else record


def unreadable_fact(entity: Entity) -> str:
    """The first one, or nothing."""
    for fact in FACTS:
        if fact in entity and has_value(value := entity[fact]):
            most = 90 if fact == "lat" else 360
            if math.isnan(degrees_of(value, most)) if fact in ("lat", "lon") else year_of(value) == NO_YEAR:
                return f"{fact} {repr(value)[:60]}"
    return ""


@functools.lru_cache(256)
def _copies(keys: tuple[object, ...]) -> list[tuple[str, str]]:
    return [(fact, str(key)) for key in reversed(keys) if (fact := fact_of(key)) and fact not in keys]
