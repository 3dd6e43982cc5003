"""A process that links batches for the server, until its input ends. Messages are pickles on private pipes."""

import functools
import os
import pickle
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from homonym.apps.cli import tune_process
from homonym.model.handle import Handle
from homonym.model.model import Model
from homonym.records import Document
from homonym.reviewing.runs import ModelWithDecisions


class Order(NamedTuple):
    documents: list[Document]
    as_json: list[bool]  # for each: whether the reply only needs it encoded, which is far less to send
    options: dict[str, Any]


class Done(NamedTuple):
    documents: list[Any]
    linked: int  # mentions
    nil: int


def link_order(model: Model, order: Order) -> Done:
    documents = model.link_batch(order.documents, **order.options) if order.documents else []
    return Done(list(documents), *count_mentions(documents))


def count_mentions(documents: Sequence[Document]) -> tuple[int, int]:
    entities = [mention["entity"] for document in documents for mention in document["mentions"]]
    return len(entities) - entities.count(None), entities.count(None)


def warm_up(model: Model) -> None:
    """So that no caller waits for kernels to load."""
    model.link_batch(["A First Text.", {"text": "A Name", "mentions": [{"start": 2, "end": 6}]}], explain=True)


def recipe_for(model: Model) -> bytes:
    """From which another process gets this very model, or an error."""
    return pickle.dumps((Handle(model), model.for_resolving([])[2] if isinstance(model, ModelWithDecisions) else None))


@functools.lru_cache(1)
def _open(recipe: bytes) -> Model:
    handle, decisions = pickle.loads(recipe)
    with warnings.catch_warnings(action="ignore"):  # the server has given them
        model: Model = handle.open() if decisions is None else ModelWithDecisions(handle.open(), decisions)
        warm_up(model)
    return model


def main() -> None:
    tune_process()
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # a library may print
        recipe = b""
        while True:
            recipe, order = pickle.load(sys.stdin.buffer) or recipe, pickle.load(sys.stdin.buffer)
            try:
                with warnings.catch_warnings(record=True, action="always") as said:
                    done = link_order(_open(recipe), order)
                documents = [
                    msgspec.Raw(msgspec.json.encode(document)) if as_json else document
                    for document, as_json in zip(done.documents, order.as_json, strict=True)
                ]
                reply = pickle.dumps((done._replace(documents=documents), [each.message for each in said]))
            except Exception:  # the server links the batch itself, and so finds the cause and whose it is
                reply = pickle.dumps((None, []))
            replies.write(reply)
            replies.flush()
