"""Documents in batches: the unit of linking on every executor, so that all give the same answers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from homonym.errors import HomonymWarning
from homonym.linking.linker import Linked, Request
from homonym.records import Document, Located

BATCH_CHARACTERS = 400_000  # a smaller batch pays more for calls, and a larger one is no faster


class Linker(Protocol):
    """What a run needs of a model."""

    @property
    def digest(self) -> str: ...

    def link(self, documents: Sequence[Document], request: Request) -> Linked: ...


@dataclass
class Unknown:
    """The listed candidates that the model lacks."""

    first: str = ""
    count: int = 0

    def add(self, first: str, count: int) -> None:
        self.first, self.count = self.first or first, self.count + count

    def warn(self) -> None:
        if self.count:
            warnings.warn(
                f"{self.first} is not in the model. In all, {self.count:,} candidates are not; they are ranked by "
                "their place in the list alone.",
                HomonymWarning,
                stacklevel=3,
            )


def link_batch(linker: Linker, request: Request, batch: list[Located]) -> tuple[list[Document], str, int]:
    documents, unknown = linker.link([located.record for located in batch], request)
    first = f"{batch[unknown[0][0]].place}: the candidate {unknown[0][1]!r}" if unknown else ""
    return documents, first, len(unknown)


def without_clusters(document: Document) -> Document:
    """An input's old clusters are answers, like its entities, and are not read."""
    for mention in document["mentions"]:
        mention.pop("cluster", None)
        mention.pop("cluster_score", None)
    return document
