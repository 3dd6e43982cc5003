"""What a report shows: counts of everything, and mentions in context up to what a browser handles well."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from homonym.records import Document, Mention

MAX_MENTIONS = 200_000

_CONTEXT = 90  # characters on each side
_LONGEST_MENTION = 300
_EXAMPLES = 3  # per entity, kept before other mentions are
_LISTED = 5  # candidates or words
_UNSCORED = 2.0  # sorts after every probability


@dataclass(slots=True)
class Group:
    """The mentions of an entity, or of a cluster."""

    id: str
    new: bool
    name: str | None = None
    mentions: int = 0
    documents: int = 0
    last_document: int = 0
    spellings: Counter[str] = field(default_factory=Counter)


class Shown(NamedTuple):
    """A mention as the page lists it. The first three fields order a heap whose top is the first to go."""

    is_example: bool
    doubt: float
    earliness: int
    group: Group | None
    cells: dict[str, Any]


class Summary:
    def __init__(self) -> None:
        self.documents = self.mentions = self.linked = self.clustered = 0
        self.shown: list[Shown] = []
        self._groups: dict[tuple[str, bool], Group] = {}

    def add(self, document: Document) -> None:
        self.documents += 1
        for mention in document.get("mentions") or ():
            self.mentions += 1
            cells = _cells(document, mention)
            group = self._count(mention, cells["text"])
            certainty = min(cells.get("score", _UNSCORED), cells.get("clusterScore", _UNSCORED))
            shown = Shown(group is not None and group.mentions <= _EXAMPLES, -certainty, -self.mentions, group, cells)
            (heapq.heappush if len(self.shown) < MAX_MENTIONS else heapq.heappushpop)(self.shown, shown)

    def data(self) -> dict[str, object]:
        """Groups by falling size, and mentions by rising certainty."""
        kept = {(shown.group.id, shown.group.new) for shown in self.shown if shown.group}
        keys = sorted(kept, key=lambda key: (-self._groups[key].mentions, key))
        index = {key: position for position, key in enumerate(keys)}
        return {
            "groups": [_group_cells(self._groups[key]) for key in keys],
            "mentions": [
                shown.cells | {"group": index[shown.group.id, shown.group.new]} if shown.group else shown.cells
                for shown in sorted(self.shown, key=lambda shown: (shown.doubt, shown.earliness), reverse=True)
            ],
        }

    def _count(self, mention: Mention, text: str) -> Group | None:
        if mention.get("entity") is not None:
            key = mention["entity"], False
            self.linked += 1
        elif mention.get("cluster") is not None:
            key = str(mention["cluster"]), True
            self.clustered += 1
        else:
            return None
        group = self._groups.get(key) or self._groups.setdefault(key, Group(*key))
        group.name = group.name or (None if group.new else _text(mention.get("entity_name")))
        group.mentions += 1
        group.documents += group.last_document != self.documents
        group.last_document = self.documents
        group.spellings[text] += 1
        return group


def _group_cells(group: Group) -> dict[str, object]:
    spellings = [spelling for spelling, _ in group.spellings.most_common()]
    # Of a new entity's usual names, the longest tells the most.
    name = max(spellings[:_EXAMPLES], key=len) if group.new else group.name or group.id
    counts = {"mentions": group.mentions, "documents": group.documents}
    return {"id": group.id, "name": name, "isNew": group.new, "spellings": spellings, **counts}


def _cells(document: Document, mention: Mention) -> dict[str, Any]:
    text, start, end = document["text"], mention["start"], mention["end"]
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = "…" + before[before.find(" ", 0, 20) + 1 :]
    if end + _CONTEXT < len(text):
        after = (after[:space] if (space := after.rfind(" ", -20)) > 0 else after) + "…"
    name = text[start:end] if end - start <= _LONGEST_MENTION else text[start : start + _LONGEST_MENTION] + "…"
    cells = {
        "document": str(document["id"]),
        "start": start,
        "before": before,
        "text": " ".join(name.split()),
        "after": after,
        "unlabelled": "entity" not in mention or None,
        "score": _number(mention.get("score")),
        "clusterScore": _number(mention.get("cluster_score")),
        "nil": _number(mention.get("nil_score")),
        "candidates": _candidates(mention),
        "explanation": [_reason(item) for item in _items(mention, "explanation")],
    }
    return {key: value for key, value in cells.items() if value is not None and value != []}


def _candidates(mention: Mention) -> list[dict[str, Any]]:
    names = mention.get("ranking_names")
    return [
        {"entity": _text(item.get("entity")), "score": _number(item.get("score")) or 0}
        | ({"name": str(name)} if name not in (None, item.get("entity")) else {})
        for item, name in zip(
            _items(mention, "ranking")[:_LISTED],
            [*(names if isinstance(names, list) else ()), *[None] * _LISTED],
            strict=False,
        )
    ]


def _reason(item: dict[str, Any]) -> dict[str, Any]:
    words = [{"word": str(word.get("word"))} for word in _items(item, "words")[:_LISTED]]
    reason = {"signal": str(item.get("signal")), "weight": _number(item.get("weight")) or 0}
    return reason | {key: value for key, value in (("detail", _text(item.get("detail"))), ("words", words)) if value}


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _items(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = record.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _number(value: object) -> float | None:
    return round(value, 4) if isinstance(value, int | float) and abs(value) < 1e18 else None
