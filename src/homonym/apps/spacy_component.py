"""homonym in a spaCy pipeline: `nlp.add_pipe("homonym", config={"model": folder})`.

spaCy imports this module whenever it makes any pipeline, so the linker is imported only when it is used.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

from homonym.errors import SettingsError
from homonym.records import Document, Mention

if TYPE_CHECKING:
    from homonym.model.model import Model

_NIL = "NIL"  # as spaCy's own linker writes it
_LABEL = "ENTITY"

# Values are plain, so that they survive DocBin and the way back from another process.
for _name, _default in (("kb_score", None), ("kb_ents", ())):
    if not Span.has_extension(_name):
        Span.set_extension(_name, default=_default)


class Linker:
    def __init__(
        self,
        name: str,
        model: str | None,
        find: bool | None,
        threshold: float | None,
        top: int,
        labels_discard: Iterable[str],
        overwrite: bool,
    ) -> None:
        if model is None:
            raise SettingsError('The homonym component needs a model: pass config={"model": "its folder"}.')
        self.name, self._folder = name, Path(model).absolute()
        self._find, self._threshold, self._top = find, threshold, top
        self._labels_discard, self._overwrite = frozenset(labels_discard), overwrite
        self._model: Model | None = None

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, size=batch_size):  # type: ignore[no-untyped-call]
            given = [self._spans_to_link(doc) for doc in docs]
            documents = [_document(doc, spans) for doc, spans in zip(docs, given, strict=True)]
            linked = self._opened().link_batch(documents, top=self._top, threshold=self._threshold)
            for doc, spans, document in zip(docs, given, linked, strict=True):
                if spans is None:
                    self._add_found(doc, document["mentions"])
                else:
                    _annotate(zip(spans, document["mentions"], strict=True))
                yield doc

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model, so that the saved pipeline works on another machine."""
        from homonym.model.format import MODEL
        from homonym.storage.store import locked, open_store, write_store

        stored = open_store(self._folder, MODEL)
        with locked(path):
            write_store(path, MODEL, stored.metadata, stored.arrays)

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> "Linker":
        self._folder, self._model = Path(path).absolute(), None
        return self

    def _opened(self) -> "Model":
        """Opened on first use: a pipeline that is being loaded names a folder that may be long gone."""
        if self._model is None:
            from homonym.model.model import load

            self._model = load(self._folder)
        return self._model

    def _spans_to_link(self, doc: Doc) -> list[Span] | None:
        """None if homonym is to find them. A recogniser that found nothing has still marked the tokens."""
        if self._find or (self._find is None and not doc.has_annotation("ENT_IOB")):
            return None
        ents = [ent for ent in doc.ents if self._overwrite or not ent.kb_id]
        return [ent for ent in ents if ent.label_ not in self._labels_discard]

    def _add_found(self, doc: Doc, mentions: list[Mention]) -> None:
        """All go in `doc.spans`, widened to spaCy's tokens; `doc.ents` gets those that it has room for."""
        labels = {id_: self._label(id_) for id_ in {mention["entity"] for mention in mentions}}
        found = []
        for mention in mentions:
            label, id_ = labels[mention["entity"]], mention["entity"] or _NIL
            span = doc.char_span(mention["start"], mention["end"], label, id_, alignment_mode="expand")
            if span is not None and label not in self._labels_discard:
                found.append((span, mention))
        doc.spans[self.name] = [span for span, _ in found]
        taken = {token.i for ent in doc.ents for token in ent}
        free = [span for span, _ in found if taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents([*doc.ents, *filter_spans(free)], default="unmodified")
        for span, mention in reversed(found):  # of several in one token, the first is the entity
            _set_scores(span, mention)

    def _label(self, id: str | None) -> str:
        entity = None if id is None else self._opened().entity(id)
        kind = (entity or {}).get("type") or _LABEL
        return str(kind if isinstance(kind, str) else kind[0])


@Language.factory(
    "homonym",
    assigns=["token.ent_kb_id", "doc.ents", "doc.spans", "span._.kb_score", "span._.kb_ents"],
    default_config={"model": None, "find": None, "threshold": None, "top": 5, "labels_discard": [], "overwrite": True},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    find: bool | None,
    threshold: float | None,
    top: int,
    labels_discard: list[str],
    overwrite: bool,
) -> Linker:
    return Linker(name, model, find, threshold, top, labels_discard, overwrite)


def _document(doc: Doc, spans: list[Span] | None) -> Document:
    mentions = [{"start": span.start_char, "end": span.end_char, "type": span.label_} for span in spans or ()]
    return {"text": doc.text, "mentions": None if spans is None else mentions}


def _annotate(answers: Iterable[tuple[Span, Mention]]) -> None:
    for span, mention in answers:
        span.kb_id_ = mention["entity"] or _NIL
        for token in span:
            token.ent_kb_id_ = span.kb_id_
        _set_scores(span, mention)


def _set_scores(span: Span, mention: Mention) -> None:
    span._.kb_score = mention["score"]
    span._.kb_ents = tuple((candidate["entity"], candidate["score"]) for candidate in mention.get("ranking", ()))
