"""A model as a run hands it to its tasks. Another process opens it once, and checks that it is the same."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from homonym.errors import ModelError
from homonym.linking.linker import Linked, Request
from homonym.model.model import Model
from homonym.records import Document


class Handle:
    def __init__(self, model: Model) -> None:
        self._model: Model | None = model
        self._folder, self.digest = model.folder.resolve(), _digest(model)

    def open(self) -> Model:
        return self._model or _open(self._folder, self.digest)

    def link(self, documents: Sequence[Document], request: Request) -> Linked:
        return self.open()._link(documents, request)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_model": None}


def _digest(model: Model) -> str:
    stored = model._stored
    return hashlib.sha256(msgspec.json.encode([stored.metadata, stored.entries], order="sorted")).hexdigest()


@functools.lru_cache(1)
def _open(folder: Path, digest: str) -> Model:
    model = Model(folder)
    if _digest(model) != digest:
        raise ModelError(f"{folder} is not the same model on a worker as here, or it changed. Link again.")
    return model
