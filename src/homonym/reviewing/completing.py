"""A decision as a review writes it: checked against the documents, quoting them, and naming what it replaces."""

from collections.abc import Mapping, Sequence
from typing import Any

from homonym.errors import InputError
from homonym.records import Document
from homonym.reviewing.decisions import Decision, Span, parse_decision
from homonym.reviewing.rules import CONFLICT, Rules, fold

Documents = Mapping[str, Sequence[Document]]

_QUOTED = 60  # characters on each side of a single mention
_PLACE = "the decision"
_KEPT = (
    "name",
    "entity",
    "cluster",
    "is_name",
    "instead_of",
    "merges",
    "label",
    "type",
    "description",
    "asked",
    "by",
    "note",
)


def checked_place(place: dict[str, Any], documents: Documents) -> dict[str, Any]:
    keys = {key: place.get(key) for key in ("document", "start", "end")} if isinstance(place, dict) else {}
    return _quoted(parse_decision(keys | {"is_name": True}, "the place").mentions[0], documents, 0)


def completed(given: dict[str, Any], documents: Documents) -> dict[str, Any]:
    decision = parse_decision(given, _PLACE)
    if decision.undo is not None:
        raise InputError("To take a decision back, use undo.")
    said = {key: given[key] for key in _KEPT if key in given and (key != "name" or not decision.mentions)}
    if len(decision.mentions) == 1:
        record = _quoted(decision.mentions[0], documents, _QUOTED) | said | {"asked": bool(decision.asked)}
    else:
        record = said | {"mentions": [_quoted(span, documents, 0) for span in decision.mentions]}
    record["like"] = decision.like and _quoted(decision.like, documents, 0)
    record["apart_from"] = [_quoted(span, documents, 0) for span in decision.apart_from]
    return {key: value for key, value in record.items() if value or key not in ("mentions", "like", "apart_from")}


def contradicted(
    record: dict[str, Any], standing: Sequence[Decision], seen: Sequence[Decision], documents: Documents
) -> list[str]:
    """The ids of the `seen` decisions that the record conflicts with. Replacing one may uncover an earlier one."""
    new, found = parse_decision(record | {"id": _PLACE}, _PLACE), list[str]()
    cited, ids = {span.document for span in new.spans}, {each.id for each in seen}
    near = [
        each
        for each in standing
        if each.id in ids
        and (
            any(span.document in cited for span in each.spans)
            or (each.name and new.name)
            or (each.merges and new.merges)
            or (each.target == new.target and (new.label or new.type or new.description))
        )
    ]
    documents = {str(id_): documents[str(id_)] for id_ in cited}
    while True:
        problems = Rules([*near, new], documents).problems
        more = {p.decisions[0] for p in problems if p.kind == CONFLICT and p.decisions[1] == _PLACE} - {*found, _PLACE}
        if not more:
            return found
        new.replaces = found = found + sorted(more)


def names_in(decisions: Sequence[Decision], documents: Documents) -> set[str]:
    spans = (span for each in decisions for span in each.mentions)
    texts = {document["text"][s.start : s.end] for s in spans for document in documents.get(str(s.document), ())}
    return set(map(fold, texts | {each.name for each in decisions if each.name}))


def _quoted(span: Span, documents: Documents, width: int) -> dict[str, Any]:
    if not (found := documents.get(str(span.document))):
        raise InputError(f"There is no document {span.document!r}.")
    start, end = span.start, span.end
    text = next((each["text"] for each in found if each["text"][start:end] == span.text), found[0]["text"])
    if end > len(text) or not text[start:end].strip() or span.text not in (None, text[start:end]):
        wanted = "name" if span.text is None else repr(span.text)
        raise InputError(f"The document {span.document!r} has no {wanted} from {start} to {end}.")
    around = {"before": text[max(start - width, 0) : start], "after": text[end : end + width]} if width else {}
    return {"document": found[0]["id"], "start": start, "end": end, "text": text[start:end]} | around
