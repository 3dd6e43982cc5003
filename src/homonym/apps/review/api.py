"""What the app's page asks of a session. Only that page knows these routes, and they may change.

Each reply has the `version` of the decisions that it shows, which a change sends back as `seen`.
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response
from msgspec import Meta, Struct
from starlette.concurrency import run_in_threadpool

from homonym.apps.server.wire import json_reply, parse_form, received
from homonym.errors import InputError
from homonym.reviewing.picture import search_words
from homonym.reviewing.session import Json, Session

T = TypeVar("T")
Handler = Callable[[Session, T], Json]

router = APIRouter(prefix="/api")

_PAGE = 50
_TYPES, _NAMES = 100, 6  # listed


class Nothing(Struct):
    pass


class Place(Struct):
    document: str | int
    start: int
    end: int


class Listing(Struct):
    q: str = ""
    id: str = ""
    type: str = ""
    doubtful: bool = False
    offset: Annotated[int, Meta(ge=0)] = 0


class Change(Struct, kw_only=True):
    seen: Annotated[int, Meta(ge=0)] | None = None


class Answer(Change):
    decision: Json


class NewEntity(Change):
    subject: Json
    label: str
    type: str = ""
    description: str = ""


class Merge(Change):
    id: str
    into: str


class Split(Change):
    places: Annotated[list[Place], Meta(min_length=1)]
    label: str = ""
    into: str = ""


class Renaming(Change):
    id: str
    label: str = ""
    type: str = ""


class Undoing(Change):
    id: Annotated[str, Meta(min_length=1)]


def _route(method: str, shape: type[T]) -> Callable[[Handler[T]], Handler[T]]:
    """The route has its handler's name, and takes `shape` from the query of a GET or the body of a POST."""

    def register(handler: Handler[T]) -> Handler[T]:
        async def endpoint(request: Request) -> Response:
            sent, session = await received(request), request.app.state.session
            try:
                asked = msgspec.convert(
                    sent.json() if method == "POST" else parse_form(sent.query), shape, strict=False
                )
            except msgspec.ValidationError as error:
                raise InputError(f"{str(error)[:300]}.") from error
            # The version is read first, so that it claims no decision that the reply lacks.
            return await run_in_threadpool(lambda: json_reply({"version": session.version} | handler(session, asked)))

        router.add_api_route(f"/{handler.__name__}", endpoint, methods=[method])
        return handler

    return register


@_route("GET", Nothing)
def question(session: Session, _: Nothing) -> Json:
    found = session.questions(1) or session.questions(1, wait=True)
    return {"question": found[0] if found else None}


@_route("GET", Place)
def mention(session: Session, place: Place) -> Json:
    return {"question": session.question_at(msgspec.to_builtins(place))}


@_route("GET", Listing)
def search(session: Session, asked: Listing) -> Json:
    return {"candidates": session.search(asked.q)}


@_route("GET", Listing)
def entities(session: Session, asked: Listing) -> Json:
    page = _page(session.entities(asked.q, asked.type, doubtful=asked.doubtful), asked)
    types = Counter(str(each["type"]) for each in session.entities() if each["type"])
    return page | {
        "items": [each | {"names": each["names"][:_NAMES]} for each in page["items"]],
        "types": sorted(name for name, _ in types.most_common(_TYPES)),
    }


@_route("GET", Listing)
def entity(session: Session, asked: Listing) -> Json:
    found = session.entity(asked.id, limit=sys.maxsize)
    passages = sorted(found["passages"], key=lambda each: each["score"])
    return {"entity": found | {"passages": _page(passages, asked)["items"]}}


@_route("GET", Listing)
def documents(session: Session, asked: Listing) -> Json:
    found = session.documents()
    if words := search_words(asked.q):
        texts = (" ".join(search_words(f"{each['id']} {each['opening']}")) for each in found)
        found = [each for each, text in zip(found, texts, strict=True) if all(word in text for word in words)]
    return _page(sorted(found, key=lambda each: -each["doubt"]) if asked.doubtful else found, asked)


@_route("GET", Listing)
def document(session: Session, asked: Listing) -> Json:
    found = session.document(asked.id)
    return {key: found[key] for key in ("id", "text", "mentions")}


@_route("GET", Nothing)
def progress(session: Session, _: Nothing) -> Json:
    return session.progress() | {"file": session.path.name}


@_route("GET", Listing)
def decisions(session: Session, asked: Listing) -> Json:
    page = _page(session.decisions()[::-1], asked)
    return page | {"items": [each | {"target_name": _target_name(session, each)} for each in page["items"]]}


@_route("GET", Listing)
def problems(session: Session, asked: Listing) -> Json:
    return _page(session.problems(), asked)


@_route("POST", Answer)
def decide(session: Session, asked: Answer) -> Json:
    return session.decide(asked.decision, seen=asked.seen)


@_route("POST", NewEntity)
def create(session: Session, asked: NewEntity) -> Json:
    return session.create(asked.subject, asked.label, asked.type, asked.description, seen=asked.seen)


@_route("POST", Merge)
def merge(session: Session, asked: Merge) -> Json:
    return session.merge([asked.id], asked.into, seen=asked.seen)


@_route("POST", Split)
def split(session: Session, asked: Split) -> Json:
    return session.split(msgspec.to_builtins(asked.places), asked.label, asked.into, seen=asked.seen)


@_route("POST", Renaming)
def rename(session: Session, asked: Renaming) -> Json:
    return session.rename(asked.id, asked.label, asked.type, seen=asked.seen)


@_route("POST", Undoing)
def undo(session: Session, asked: Undoing) -> Json:
    return {"undone": session.undo(asked.id) is not None}


@_route("POST", Place)
def skip(session: Session, place: Place) -> Json:
    session.skip(msgspec.to_builtins(place))
    return {}


@_route("POST", Nothing)
def unskip(session: Session, _: Nothing) -> Json:
    session.unskip()
    return {}


def _page(items: list[Json], asked: Listing) -> Json:
    return {"total": len(items), "items": items[asked.offset : asked.offset + _PAGE]}


def _target_name(session: Session, decision: Json) -> Any:
    if (target := decision.get("entity") or decision.get("cluster")) is None:
        return None
    try:
        return session.entity(str(target), limit=0)["name"]
    except InputError:  # the problems list it
        return target
