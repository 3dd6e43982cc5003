"""What an answer says of its entity, and how that is told from what a user said of the mention."""

from typing import Any

import msgspec

from homonym.kernels.compiled import Longs
from homonym.linking.lexicon import Lexicon
from homonym.names.finding.documents import TYPES
from homonym.records import Mention
from homonym.storage.tables import to_strings

_ANSWERS = frozenset(
    ("entity_name", "entity_type", "entity_fields", "ranking", "ranking_names", "nil_score", "explanation", "decided")
)


class _Record(msgspec.Struct):
    """The rest of an entity's record is skipped, not decoded."""

    name: Any = None
    type: Any = None
    fields: Any = None


_decode = msgspec.json.Decoder(_Record).decode


def describe(lexicon: Lexicon, entities: Longs) -> dict[int, Mention]:
    """For each of some sorted entities, the keys that a mention of it gets."""
    stored = lexicon.columns(entities, {"entities": ["id", "record"]})
    described = {}
    for entity, id_, json in zip(entities.tolist(), *map(to_strings, (stored["id"], stored["record"])), strict=True):
        record = _decode(json or "{}")
        described[entity] = keys = {"entity": id_, "entity_name": record.name or id_}
        if type_ := record.type:
            keys["type"] = keys["entity_type"] = ", ".join(map(str, type_)) if isinstance(type_, list) else type_
        if record.fields and isinstance(record.fields, dict):
            keys["entity_fields"] = record.fields
    return described


def as_given(mention: Mention) -> Mention:
    """Without what an earlier run said of its entity."""
    if _ANSWERS.isdisjoint(mention) and "cluster_score" not in mention:
        return mention
    kept = {key: value for key, value in mention.items() if key not in _ANSWERS}
    type_ = mention.get("type")
    if type_ == mention.get("entity_type") or ("cluster_score" in mention and type_ in TYPES):
        kept.pop("type", None)
    return kept


def with_answer(given: Mention, answer: Mention) -> Mention:
    """A given `type` stays. One that equals `entity_type` always came from the entity, so a later run can tell."""
    merged = given | answer
    if type_ := given.get("type"):
        merged["type"] = type_
        if merged.get("entity_type") == type_:
            del merged["entity_type"]
    return merged
