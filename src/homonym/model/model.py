"""An opened model."""

import itertools
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from homonym.errors import HomonymWarning
from homonym.formats.inputs import each_input
from homonym.formats.mediawiki.site import Site
from homonym.formats.offsets import with_whole_offsets
from homonym.formats.results import Results
from homonym.kb.entities import describe_entities
from homonym.kb.knowledge import Knowledge
from homonym.kb.meaning import identity_of
from homonym.kb.shards import ARTICLE, LINKED, REDIRECT_TARGET
from homonym.kernels.compiled import Bools
from homonym.learn.weights import Weights
from homonym.linking.codes import WithCodes, has_codes
from homonym.linking.lexicon import NO_EDITS, Edits, Lexicon
from homonym.linking.linker import Linked, Method, Request, link_documents
from homonym.linking.ranking.by_alias import LocalMethod
from homonym.meaning.encoder import recorded_encoder
from homonym.model.format import MODEL, open_tables
from homonym.records import Document, Entity, check_document
from homonym.storage.files import PathLike
from homonym.storage.packing import whole
from homonym.storage.store import MANIFEST, open_store
from homonym.storage.tables import distinct
from homonym.text.tokens import hash_strings
from homonym.text.years import date_warning


class Model:
    """A model, mapped into memory, from `load`, `train` or `add`. Threads may share it, and it never changes."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()  # a notebook may change its directory
        self._stamp = _manifest_stamp(self.folder)
        self._stored = open_store(folder, MODEL)
        tables, metadata = open_tables(self._stored), self._stored.metadata
        with self._stored.reading():
            added = Knowledge(tables["added"]) if "added" in tables else None
            edits = Edits(**tables["edits"]) if "edits" in tables else NO_EDITS
            self._lexicon = Lexicon(Knowledge(tables), added, edits)
            self._encoder = identity_of(tables["meaning"]) if "meaning" in tables else None
            for layer in ("", "added.") if self._encoder else ():
                self._stored.verify(f"{layer}meaning.graphs")  # the library that reads them checks nothing
            weights = Weights(**tables["weights"]) if "weights" in tables else None
            self._method: Method = LocalMethod(self._lexicon, weights, metadata["nil_rate"])
            if metadata["method"] == "full":
                from homonym.linking.ranking.full import FullMethod
                from homonym.linking.ranking.stored import open_rankers

                names = metadata["features"]
                fitted, defaults = (open_rankers(tables[name], names) for name in ("ranker", "defaults"))
                unlearned = list(itertools.compress(names, ~tables["ranker"]["learned"]))
                detector = whole(tables["detector"]["weights"])  # its size is fixed
                self._method = FullMethod(self._lexicon, detector, fitted, defaults, unlearned)
            if has_codes(self._lexicon):
                self._method = WithCodes(self._lexicon, self._method)

    def link(
        self, document: str | Document, *, top: int = 0, explain: bool = False, threshold: float | None = None
    ) -> Document:
        """Link one text or document, and return a document with its mentions."""
        return self.link_batch([document], top=top, explain=explain, threshold=threshold)[0]

    def link_batch(
        self,
        documents: Iterable[str | Document],
        *,
        top: int = 0,
        explain: bool = False,
        threshold: float | None = None,
    ) -> Results:
        """Link texts, documents or a DataFrame's rows on the calling thread, much faster than one by one."""
        checked = [_as_document(each, f"document {number}") for number, each in enumerate(each_input(documents), 1)]
        of_dates = (date_warning(each, f"document {number}") for number, each in enumerate(checked, 1))
        if warning := next(filter(None, of_dates), None):
            warnings.warn(warning, HomonymWarning, stacklevel=2)
        return Results(self._link(checked, Request(top, explain, threshold)).documents)

    def entity(self, id: str | int) -> Entity | None:
        """The entity that an id, an old title or a merged id stands for, with `mentions`, its count in training."""
        with self._stored.reading():
            found = self._lexicon.find(hash_strings([str(id)]))
            if found[0] < 0:
                return None
            entity = self._lexicon.describe(int(found[0]))
            stored = self._lexicon.columns(found, {"entities": ["flags"], "usage": ["links"]})
            mentions = int(stored["links"][0])
        prefix = self._stored.metadata["url_prefix"]
        if prefix and stored["flags"][0] & (ARTICLE | LINKED | REDIRECT_TARGET):
            entity.setdefault("url", Site(url_prefix=prefix).url(entity["id"]))
        # Programs may also look for a column of the list beside the entity's own fields.
        if isinstance(fields := entity.get("fields"), dict):
            entity |= {key: text for key, text in fields.items() if key not in entity}
        return entity | {"mentions": mentions}

    def info(self, *, verify: bool = False) -> dict[str, Any]:
        """The model's method, settings and sizes. With `verify`, every file's checksum is checked first."""
        if verify:
            self._stored.verify()
        trained, metadata = self._lexicon.trained, self._stored.metadata
        return {
            "kind": "model",
            "format_version": self._stored.version,
            "method": metadata["method"],
            "entities": self._lexicon.size - len(self._lexicon.edits.entity),
            "aliases": sum(len(layer.aliases.index.keys) for layer in self._lexicon.layers),
            "redirects": len(trained["redirects"]["key"]),
            "classifiers": len(trained["weights"]["alias"]) if "weights" in trained else 0,
            "edits": metadata.get("edits", 0),
            "bytes": sum(entry["bytes"] for entry in self._stored.entries.values()),
            "partial": metadata["partial"],
            "url_prefix": metadata["url_prefix"],
            "settings": {name: value for name, value in metadata["settings"].items() if name != "method"},
        } | ({"encoder": self._encoder._asdict()} if self._encoder else {})

    def refreshed(self) -> "Model":
        """This model, or a newly opened one if `add` or `train` has changed the folder since. It costs one `stat`."""
        return self if _manifest_stamp(self.folder) == self._stamp else Model(self.folder)

    def __repr__(self) -> str:
        return f"homonym.load({str(self.folder)!r})"

    def __reduce__(self) -> tuple[type["Model"], tuple[Path]]:
        """Another process maps the folder itself, and so shares the pages."""
        return Model, (self.folder.resolve(),)

    def _canonical(self, ids: Sequence[str]) -> list[str]:
        """Follow redirects and merges. An unknown id stays as it is."""
        with self._stored.reading():
            found = self._lexicon.find(hash_strings(ids))
            entities = distinct(found[found >= 0])
            current = dict(zip(entities.tolist(), self._lexicon.ids(entities), strict=True))
        return [current.get(entity, id_) for entity, id_ in zip(found.tolist(), ids, strict=True)]

    def _has_met(self, ids: Sequence[str]) -> Bools:
        """Whether each id is, or once was, an entity's."""
        with self._stored.reading():
            keys = hash_strings(ids)
            return (self._lexicon.find(keys) >= 0) | self._lexicon.was_removed(keys)

    def _sample(self, most: int) -> list[Entity]:
        """Of the trained entities and of the added ones. They are in the order of their hashes, so any are random."""
        with self._stored.reading():
            tables = [layer.entities for layer in self._lexicon.layers]
            return [each for table in tables for each in describe_entities(table, range(min(most, len(table.key))))]

    def _open_encoder(self) -> None:
        """A missing or a wrong one must show at once, and not at the first doubtful name."""
        if self._encoder:
            recorded_encoder(self._encoder)

    def _link(self, documents: Sequence[Document], request: Request) -> Linked:
        self._open_encoder()
        with self._stored.reading():
            return link_documents(self._lexicon, self._method, documents, request)


def load(model: PathLike | Model) -> Model:
    """Open a model's folder, in a time that does not depend on its size."""
    return model if isinstance(model, Model) else Model(model)


def _as_document(given: object, place: str) -> Document:
    if isinstance(given, str):
        return {"text": given}
    return check_document(with_whole_offsets(given) if isinstance(given, dict) else given, place)


def _manifest_stamp(folder: Path) -> tuple[int, ...] | None:
    try:
        status = (folder / MANIFEST).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
