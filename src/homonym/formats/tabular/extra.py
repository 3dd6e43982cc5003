"""The columns of a user's list, when they come back beside ours."""

from collections.abc import Iterable
from typing import Any

from homonym.formats.jsonl import to_json
from homonym.formats.rejects import warn
from homonym.formats.tabular.columns import fold
from homonym.records import Mention

_MOST_COLUMNS = 1000


def fields_of(mention: Mention) -> dict[str, Any]:
    fields = mention.get("entity_fields")
    return fields if isinstance(fields, dict) else {}


def extra_columns(headings: Iterable[str], own: Iterable[str]) -> dict[str, str]:
    """The column for each heading. One that reads like ours gets `entity_` before it."""
    listed, reserved = list(headings), {*map(fold, own), "id"}
    if len(listed) > _MOST_COLUMNS:
        warn(f"The entities have {len(listed):,} further columns. Only the first {_MOST_COLUMNS:,} are written.")
    columns, taken = {}, set(listed)
    for heading in listed[:_MOST_COLUMNS]:
        name = str(heading)
        while fold(name) in reserved or (name != heading and name in taken):
            name = f"entity_{name}"
        columns[heading] = name
        taken.add(name)
    return columns


def as_cell(value: object) -> str | None:
    """Lists are written as JSON."""
    return value if value is None or isinstance(value, str) else to_json(value)
