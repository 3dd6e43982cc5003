"""The Reconciliation API 0.2, which OpenRefine speaks. A query is linked as a span that covers its whole text."""

import functools
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct

from homonym._version import VERSION
from homonym.apps.server import limits
from homonym.apps.server.catalogue import Catalogue
from homonym.apps.server.extension import extension_job, labelled
from homonym.apps.server.openapi import FORM, JSON, described
from homonym.apps.server.preview import ID_QUERY, preview
from homonym.apps.server.service import Job, Options
from homonym.apps.server.shapes import EntityQuery
from homonym.apps.server.wire import Received, answer, checked, decode_json, json_reply, parse_form, service_of
from homonym.errors import InputError
from homonym.formats.iris import known_id
from homonym.records import Document, Mention

router = APIRouter(tags=["Reconciliation (OpenRefine)"])

_ANY_TYPE = {"id": "entity", "name": "Any entity"}
_MATCH_SCORE = 0.8  # from here on, OpenRefine may accept a candidate unasked
_LIMIT = 10
_OBJECT = {JSON: dict[str, Any]}
_EXAMPLE = {"queries": '{"q0": {"query": "Vellin", "properties": [{"pid": "note", "v": "rock band"}]}}'}

Candidate = dict[str, Any]


class Reconciled(Struct):
    id: str
    name: str = ""


Value = str | int | float | bool | Reconciled | None


class Property(Struct):
    pid: str
    v: Value | list[Value]


class Query(Struct):
    query: str | None = None
    type: str | list[str] | None = None
    type_strict: str | None = None
    limit: Annotated[float, Meta(ge=0)] | None = None
    properties: list[Property] | None = None


class Queries(Struct):
    queries: Annotated[
        str, Meta(description="A JSON object of queries, each with `query` and perhaps `properties`, `type`, `limit`.")
    ] = ""
    extend: Annotated[
        str, Meta(description='In place of `queries`, JSON such as {"ids": ["E7"], "properties": [{"id": "name"}]}.')
    ] = ""


class Proposal(Struct):
    type: Annotated[str, Meta(description="It is only repeated: every type is offered the same properties.")] = ""
    limit: Annotated[int, Meta(ge=0)] = limits.PROPERTIES


class Prefix(Struct):
    prefix: str
    cursor: Annotated[int, Meta(ge=0, description="How many suggestions to skip.")] = 0


@router.get("/reconcile", openapi_extra=described(_OBJECT, query=Queries))
async def manifest(request: Request) -> Response:
    """The service's manifest, or with `queries` or `extend` their results."""
    parameters = parse_form(request.scope["query_string"])
    if "queries" in parameters or "extend" in parameters:
        return await answer(request, _parse)
    # OpenRefine sends no headers for previews and suggestions, so they carry the key as this request did.
    key = f"{urlencode({'api_key': parameters['api_key']})}&" if "api_key" in parameters else ""
    service = f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}/reconcile"
    page = f"{service}/preview?{key}{ID_QUERY}"

    def address(path: str) -> dict[str, str]:
        """The key is followed by `&`, since a client may append `?type=` whatever is there."""
        return {"service_url": service, "service_path": f"{path}?{key}".removesuffix("?")}

    catalogue = await service_of(request).briefly(lambda catalogue: catalogue)
    return json_reply(
        {
            "versions": ["0.2"],
            "name": f"homonym: {catalogue.model.folder.resolve().name}",
            "serviceVersion": VERSION,
            "identifierSpace": catalogue.iri_prefix or catalogue.info["url_prefix"] or "urn:homonym:entity:",
            "schemaSpace": "urn:homonym:schema:",
            "defaultTypes": [_ANY_TYPE],
            "batchSize": 100,
            "view": {"url": page},
            "preview": {"url": page, "width": 420, "height": 160},
            "suggest": {
                "entity": address("/suggest"),
                "property": address("/suggest/property"),
                "type": address("/suggest/type"),
            },
            "extend": {"propose_properties": address("/properties"), "property_settings": []},
        }
    )


@router.post("/reconcile", openapi_extra=described(_OBJECT, takes={FORM: Queries}, example=_EXAMPLE))
async def reconcile(request: Request) -> Response:
    """Find the candidates for a batch of names, or with `extend` the properties of entities.

    The values of `properties` are the name's context. `score` is a probability, and `match` is true from 0.8."""
    return await answer(request, _parse)


@router.get("/reconcile/suggest", openapi_extra=described(_OBJECT, query=Prefix, example={"prefix": "Sarn"}))
async def suggest(request: Request) -> Response:
    """The candidates for a typed name or id."""

    def parse(sent: Received) -> Job:
        asked = checked(parse_form(sent.query), Prefix, strict=False)
        query = Query(asked.prefix, limit=min(asked.cursor + _LIMIT, limits.TOP))

        def reply(catalogue: Catalogue, linked: list[Document]) -> Response:
            found = _candidates(catalogue, query, linked[0])[asked.cursor :]
            shown = ("id", "name", "description")
            return json_reply({"result": [{key: each[key] for key in shown if key in each} for each in found]})

        return Job([_document(query)], Options(top=limits.TOP), reply)

    return await answer(request, parse)


@router.get("/reconcile/suggest/type", openapi_extra=described(_OBJECT, query=Prefix, example={"prefix": "pers"}))
async def suggest_type(request: Request) -> Response:
    """The entities' types that hold the typed letters."""
    return await _suggest(request, lambda catalogue, _: [_ANY_TYPE, *map(labelled, catalogue.survey.types)])


@router.get("/reconcile/suggest/property", openapi_extra=described(_OBJECT, query=Prefix, example={"prefix": "desc"}))
async def suggest_property(request: Request) -> Response:
    """The entities' properties that hold the typed letters, and those letters themselves.

    A column is context under any name, and OpenRefine lets its user choose only among the suggestions."""

    def offered(catalogue: Catalogue, typed: str) -> list[dict[str, str]]:
        known = catalogue.survey.properties
        other = [labelled(typed) | {"description": "Use a column as context."}] if typed and typed not in known else []
        return [*map(labelled, known), *other]

    return await _suggest(request, offered)


@router.get("/reconcile/properties", openapi_extra=described(_OBJECT, query=Proposal))
async def propose_properties(request: Request) -> Response:
    """The properties that `extend` can fetch, the commonest first."""
    asked = checked(parse_form(request.scope["query_string"]), Proposal, strict=False)
    known = await service_of(request).at_length(lambda catalogue: catalogue.survey.properties)
    return json_reply({"type": asked.type, "limit": asked.limit, "properties": [*map(labelled, known[: asked.limit])]})


router.add_api_route(
    "/reconcile/preview",
    preview,
    openapi_extra=described(
        {"text/html": str}, query=EntityQuery, example={"id": "Sarn (river)"}, missing="No such entity."
    ),
)


async def _suggest(request: Request, offered: Callable[[Catalogue, str], list[dict[str, str]]]) -> Response:
    asked = checked(parse_form(request.scope["query_string"]), Prefix, strict=False)
    typed = asked.prefix.strip()

    def matching(catalogue: Catalogue) -> list[dict[str, str]]:
        return [each for each in offered(catalogue, typed) if typed.casefold() in each["id"].casefold()]

    found = await service_of(request).at_length(matching)
    return json_reply({"result": found[asked.cursor :][:_LIMIT]})


def _parse(sent: Received) -> Job:
    asked = checked(sent.parameters(), Queries)
    if asked.extend and not asked.queries:
        return extension_job(asked.extend)
    if not asked.queries:
        raise InputError(f"Send a form whose field `queries` holds JSON such as {_EXAMPLE['queries']}.")
    queries = checked(decode_json(asked.queries, "`queries`"), dict[str, Query])
    limits.at_most(len(queries), limits.DOCUMENTS, "queries")
    for key, query in queries.items():
        if query.query is None and not query.properties:
            raise InputError(f"The query {key[:80]!r} has neither `query` nor `properties`.")
    documents = [_document(query) for query in queries.values()]
    # Types and ids are looked for among all the candidates; `limit` cuts the list afterwards.
    return Job(documents, Options(top=limits.TOP, explain=True), functools.partial(_reply, queries))


def _document(query: Query) -> Document:
    name = (query.query or "").strip()
    fields: dict[str, list[str]] = {}
    for each in query.properties or ():
        for value in each.v if isinstance(each.v, list) else [each.v]:
            if value is not None:
                fields.setdefault(each.pid, []).append(
                    value.name or value.id if isinstance(value, Reconciled) else str(value)
                )
    return {"text": name, "mentions": [{"start": 0, "end": len(name)}] if name else [], "fields": fields}


def _reply(queries: dict[str, Query], catalogue: Catalogue, linked: list[Document]) -> Response:
    pairs = zip(queries.items(), linked, strict=True)
    return json_reply({key: {"result": _candidates(catalogue, query, document)} for (key, query), document in pairs})


def _candidates(catalogue: Catalogue, query: Query, document: Document) -> list[Candidate]:
    if not document["mentions"]:
        return []
    mention = document["mentions"][0]
    scores = {candidate["entity"]: candidate["score"] for candidate in mention["ranking"]}
    # An id is certain, unless it is also a name, as titles are: then its namesakes compete.
    cited, from_iri = catalogue.model.entity(mention["text"]), known_id(mention["text"])
    if cited is None and from_iri and (named := catalogue.model.entity(from_iri)):
        scores = {named["id"]: 1.0}
    elif cited and (cited["id"] not in scores or cited["name"] != cited["id"] == mention["text"]):
        scores = {cited["id"]: 1.0}
    limit = _LIMIT if query.limit is None else query.limit
    found: list[Candidate] = []
    for entity, score in scores.items():
        if len(found) + 1 > limit:
            break
        if _has_type(catalogue.types(entity), query):
            found.append(_candidate(catalogue, entity, score, mention))
    return found


def _has_type(types: list[str], query: Query) -> bool:
    """An entity without a type could be of any."""
    wanted = [query.type] if isinstance(query.type, str) else query.type
    if not wanted or not types or wanted == [""]:
        return True
    return (all if query.type_strict == "all" else any)(name in (*types, _ANY_TYPE["id"]) for name in wanted)


def _candidate(catalogue: Catalogue, id: str, score: float, mention: Mention) -> Candidate:
    entity = catalogue.entity(id)
    candidate = {"id": id, "name": entity["name"], "score": score, "match": score >= _MATCH_SCORE}
    candidate["type"] = [_ANY_TYPE, *map(labelled, catalogue.types(id))]
    if entity.get("description"):
        candidate["description"] = entity["description"]
    if id == mention["entity"] and "explanation" in mention:
        candidate["features"] = [
            {"id": reason["signal"], "value": reason["weight"]} for reason in mention["explanation"]
        ]
    return candidate
