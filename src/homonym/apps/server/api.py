"""homonym's own JSON API."""

import re
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from homonym.apps.server import limits, shapes
from homonym.apps.server.catalogue import Catalogue
from homonym.apps.server.openapi import JSON, described
from homonym.apps.server.service import Job, Options
from homonym.apps.server.wire import Received, answer, checked, json_reply, parse_form, received, service_of
from homonym.apps.server.worker import count_mentions
from homonym.errors import InputError
from homonym.records import Document, check_document
from homonym.reviewing.runs import ModelWithDecisions

router = APIRouter(tags=["homonym"])

_TEXT = "Vellin released an album."


@router.post(
    "/link",
    openapi_extra=described(
        {JSON: shapes.LinkedDocument}, takes={JSON: shapes.LinkRequest}, example={"text": _TEXT, "top": 3}
    ),
)
async def link(request: Request) -> Response:
    """Link one document.

    The reply is the document with its mentions, as `homonym link` writes it."""
    return await answer(request, _parse_one)


@router.post(
    "/batch",
    openapi_extra=described(
        {JSON: shapes.LinkedBatch},
        takes={JSON: shapes.BatchRequest},
        example={"documents": [{"id": "a", "text": _TEXT}, "Vellin elected a mayor."]},
    ),
)
async def batch(request: Request) -> Response:
    """Link several documents.

    Each is linked by itself, and they come back in their order."""
    return await answer(request, _parse_several)


@router.post(
    "/resolve",
    openapi_extra=described(
        {JSON: shapes.LinkedBatch},
        takes={JSON: shapes.BatchRequest},
        example={"documents": ["The glazier Dorn Halvik lives in Vellin.", "Dorn Halvik, a glazier, mended it."]},
    ),
)
async def resolve(request: Request) -> Response:
    """Link documents, and cluster the names that the knowledge base lacks.

    Clusters span the documents of one request. The server remembers nothing, and its model does not change."""
    from homonym.verbs.resolve import resolve

    sent, service = await received(request), service_of(request)

    def work(catalogue: Catalogue) -> Response:
        documents, options, reply, _ = _parse_several(sent)
        limits.check_size(documents, detailed=True)
        # Clustering sees only the texts' places in the request, so that ids may be anything, as in /batch.
        model, ids, decisions = catalogue.model, list(map(str, range(len(documents)))), None
        if isinstance(model, ModelWithDecisions):
            model, ids, decisions = model.for_resolving(documents)
        numbered = [document | {"id": id_} for id_, document in zip(ids, documents, strict=True)]
        results = resolve(model, numbered, decisions=decisions, workers=1, **options._asdict()) if documents else []
        service.metrics.count_batch(len(results), *count_mentions(results))
        return reply(catalogue, [d | {"mentions": r["mentions"]} for d, r in zip(documents, results, strict=True)])

    return await service.at_length(work)


@router.get(
    "/entity",
    openapi_extra=described(
        {JSON: shapes.Entity}, query=shapes.EntityQuery, example={"id": "Vellin (band)"}, missing="No such entity."
    ),
)
async def entity(request: Request) -> Response:
    """Look an entity up."""
    id_ = checked(parse_form(request.scope["query_string"]), shapes.EntityQuery).id
    return json_reply(await service_of(request).briefly(lambda catalogue: find_entity(catalogue, id_)))


@router.get("/info", openapi_extra=described({JSON: dict[str, Any]}))
async def info(request: Request) -> Response:
    """The model's method, sizes and settings, as `homonym info` gives them."""
    return json_reply(await service_of(request).briefly(lambda catalogue: catalogue.info))


@router.get("/health", openapi_extra=described({JSON: shapes.Health}))
async def health(request: Request) -> Response:
    """Whether the server is up.

    It needs no key, and never waits for the linker."""
    return json_reply(shapes.Health("ok", service_of(request).watcher.stale))


@router.get("/metrics", openapi_extra=described({"text/plain": str}))
async def metrics(request: Request) -> Response:
    """Counts and timings for Prometheus."""
    return Response(generate_latest(service_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)


def find_entity(catalogue: Catalogue, id: str) -> dict[str, Any]:
    found = catalogue.model.entity(id)
    if found is None:
        raise limits.Refusal(404, f"The model has no entity with the id {id[:200]!r}.")
    return found


def _parse_one(sent: Received) -> Job:
    body = sent.json()
    options = _options(sent, checked(body, shapes.LinkRequest))
    document = {key: value for key, value in body.items() if key not in Options._fields}
    documents = [_checked_document(document, "The document")]
    return Job(documents, options, lambda _, linked: json_reply(linked[0]), as_json=True)


def _parse_several(sent: Received) -> Job:
    body = sent.json()
    asked = checked(body, shapes.BatchRequest)
    limits.at_most(len(asked.documents), limits.DOCUMENTS, "documents")
    documents = [
        _checked_document({"text": each} if isinstance(each, str) else each, f"Document {number}")
        for number, each in enumerate(body["documents"], 1)
    ]
    return Job(documents, _options(sent, asked), lambda _, linked: json_reply({"documents": linked}), as_json=True)


def _options(sent: Received, asked: shapes.LinkRequest | shapes.BatchRequest) -> Options:
    if sent.query and (misplaced := [name for name in parse_form(sent.query) if name in Options._fields]):
        raise InputError(f'"{misplaced[0]}" belongs in the JSON body, not in the address.')
    return Options(asked.top, asked.explain, asked.threshold)


def _checked_document(document: Document, place: str) -> Document:
    try:
        return check_document(document, place)
    except InputError as error:  # without its advice about the command line's flags
        raise InputError(re.sub(r"; if yours count .*", ".", str(error)).replace("\n", " ")) from error
