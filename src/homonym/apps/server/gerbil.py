"""NIF in Turtle, as the GERBIL benchmark sends it."""

import functools
import re

from fastapi import APIRouter, Request, Response

from homonym.apps.server import limits
from homonym.apps.server.catalogue import Catalogue
from homonym.apps.server.openapi import TURTLE, described
from homonym.apps.server.service import Job, Options
from homonym.apps.server.wire import Received, answer
from homonym.errors import InputError
from homonym.formats.annotations.nif import parse_turtle, to_turtle
from homonym.records import Document

router = APIRouter(tags=["GERBIL"])

_PARSING_COST = 100
_BASES = 3
# Just enough of Turtle to tell IRIs and @base from strings and comments. A missing end matches, to stay linear.
_TOKEN = re.compile(
    r"""(?P<quotes>"{3}|'{3}|"|')(?>\\.|(?!(?P=quotes)).)*+(?:(?P=quotes)(?:(?<="{3})"{1,2}|(?<='{3})'{1,2})?)?"""
    r"|\#[^\n]*+|\\.|<(?P<iri>[^>]*+)|(?P<base>base)(?=[\s<\#])",
    re.DOTALL | re.IGNORECASE,
)
_EXAMPLE = """@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
<http://example.org/a#char=0,23> a nif:Context ; nif:isString "Vellin elected a mayor." ."""
_DESCRIBED = described({TURTLE: str}, takes={TURTLE: str}, example=_EXAMPLE)


@router.post("/nif", openapi_extra=_DESCRIBED)
async def nif(request: Request) -> Response:
    """Link the spans of a NIF document, or find its mentions if it has none."""
    return await answer(request, functools.partial(_parse, None), cost=_PARSING_COST)


@router.post("/nif/a2kb", openapi_extra=_DESCRIBED)
async def a2kb(request: Request) -> Response:
    """Find the mentions and link them. Given spans are ignored."""
    return await answer(request, functools.partial(_parse, True), cost=_PARSING_COST)


@router.post("/nif/d2kb", openapi_extra=_DESCRIBED)
async def d2kb(request: Request) -> Response:
    """Link only the given spans, even if there are none."""
    return await answer(request, functools.partial(_parse, False), cost=_PARSING_COST)


def turtle_reply(catalogue: Catalogue, linked: list[Document]) -> Response:
    return Response(to_turtle(linked, catalogue.iri), media_type=TURTLE)


def _parse(find: bool | None, sent: Received) -> Job:
    limits.at_most(len(sent.body), limits.TURTLE_BYTES, "bytes of Turtle")
    turtle = sent.text()
    _check_iris(turtle)
    documents = parse_turtle(turtle, "The request")
    if not documents:
        raise InputError("The request is empty. Send NIF in Turtle, with a nif:Context that has a nif:isString.")
    for document in documents:
        limits.at_most(len(document["uri"]), limits.IRI_CHARACTERS, "characters in one IRI")
        spans = [{"start": span["start"], "end": span["end"]} for span in document.pop("mentions", ())]
        if find is False or (spans and find is None):
            document["mentions"] = spans
    return Job(documents, Options(), turtle_reply)


def _check_iris(turtle: str) -> None:
    """A prefix is copied into each name that uses it, a base into the next, and a context into each mention."""
    tokens = list(_TOKEN.finditer(turtle))
    longest = max((len(token["iri"] or "") for token in tokens), default=0)
    limits.at_most(longest, limits.IRI_CHARACTERS, "characters in one IRI")
    limits.at_most(sum(token["base"] is not None for token in tokens), _BASES, "@base lines")
