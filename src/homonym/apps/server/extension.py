"""Data extension in the Reconciliation API: the properties of reconciled entities, as further columns."""

import re
from typing import Any

import msgspec
from fastapi import Response
from msgspec import Struct

from homonym.apps.server import limits
from homonym.apps.server.catalogue import Catalogue, properties_of
from homonym.apps.server.service import Job, Options
from homonym.apps.server.wire import checked, decode_json, json_reply
from homonym.records import Document

_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_INTEGERS = range(-(2**31), 2**31)  # OpenRefine keeps no more of an `int`


class Wanted(Struct):
    id: str


class Extension(Struct):
    ids: list[str]
    properties: list[Wanted]


def extension_job(text: str) -> Job:
    asked = checked(decode_json(text, "`extend`"), Extension)
    limits.at_most(len(asked.ids), limits.DOCUMENTS, "ids")
    limits.at_most(len(asked.properties), limits.PROPERTIES, "properties")
    names = [each.id for each in asked.properties]
    # Each row repeats them.
    limits.at_most(len(asked.ids) * sum(map(len, names)), limits.CHARACTERS, "characters of properties over all ids")

    def reply(catalogue: Catalogue, _: list[Document]) -> Response:
        rows = {}
        for id_ in asked.ids:
            facts = properties_of(catalogue.model.entity(id_) or {})
            # Where a row lacks a property's key, OpenRefine moves the later values into the wrong columns.
            rows[id_] = {name: [*map(_cell, facts.get(name, ()))] for name in names}
        return json_reply({"meta": [*map(labelled, names)], "rows": rows})

    return Job([], Options(), reply)


def labelled(id: str) -> dict[str, str]:
    """A property or a type. OpenRefine takes its name for HTML."""
    return {"id": id, "name": _TAG.sub("< ", id)}


def _cell(value: Any) -> dict[str, Any]:
    if type(value) is float:
        return {"float": value}
    if type(value) is int and value in _INTEGERS:
        return {"int": value}
    return {"str": value if isinstance(value, str) else msgspec.json.encode(value).decode()}
