"""A picture's mentions, questions and entities as JSON."""

from collections.abc import Collection
from typing import Any

from homonym.records import Document, Mention
from homonym.reviewing.picture import Picture, search_words

Json = dict[str, Any]

_PASSAGE = 200  # characters on each side
_CANDIDATES, _CLUSTERS = 8, 4
_LEAST_SHOWN = 0.001


def place_of(picture: Picture, row: int) -> Json:
    mention = picture.amended.mentions[row]
    return {"document": picture.document_of(row)["id"], "start": mention["start"], "end": mention["end"]}


def passage_of(picture: Picture, row: int) -> Json:
    mention = picture.amended.mentions[row]
    return passage_in(picture.document_of(row), mention["start"], mention["end"])


def question_of(picture: Picture, row: int) -> Json:
    verdicts, mention = picture.verdicts, picture.amended.mentions[row]
    likely = [each for each in verdicts.candidates(row)[:_CANDIDATES] if each[1] >= _LEAST_SHOWN]
    own = int(picture.identity[row])
    if not picture.has_model and own >= 0:
        likely = [(own, picture.score(row))]
    candidates = [candidate_of(picture, number, round(chance, 4), mention) for number, chance in likely]
    others = [number for number in dict.fromkeys([own, *picture.clusters_like(row)]) if number >= 0]
    others = [number for number in others if number not in dict(likely)][:_CLUSTERS]
    nil = round(float(verdicts.beliefs.probability[verdicts.beliefs.bounds[row + 1] - 1]), 4)
    keys = verdicts.keys(mention, own)
    return passage_of(picture, row) | {
        "answer": keys["entity"] or keys.get("cluster"),
        "candidates": candidates + [candidate_of(picture, number, None, mention) for number in others],
        "nil_probability": nil if picture.has_model else None,
    }


def candidate_of(picture: Picture, number: int, chance: float | None, mention: Mention | None = None) -> Json:
    keys = picture.verdicts.keys(mention or {}, number)
    id_, name, type_ = keys["entity"] or keys["cluster"], keys.get("entity_name"), keys.get("type")
    description = picture.amended.rules.descriptions.get(id_, {}).get("description")
    if (lexicon := picture.identities.lexicon) is not None and number < lexicon.size:
        record = lexicon.describe(number)
        description = (
            description or record.get("description") or ", ".join(map(str, (record.get("fields") or {}).values()))
        )
    elif number in picture.members:
        rows = picture.members[number]
        passage = passage_of(picture, picture.exemplar(number))
        description = description or f"…{passage['before'][-60:]}{passage['text']}{passage['after'][:60]}…"
        name, type_ = (
            name or max(map(picture.texts.__getitem__, rows[:50]), key=len),
            type_ or picture.type_of(rows[0]),
        )
    return {
        "id": id_,
        "name": name or id_,
        "description": description or "",
        "type": type_,
        "is_cluster": keys["entity"] is None,
        "probability": chance,
    }


def passage_in(document: Document, start: int, end: int) -> Json:
    text = document["text"]
    around = {"before": text[max(start - _PASSAGE, 0) : start], "after": text[end : end + _PASSAGE]}
    return {"document": document["id"], "start": start, "end": end, "text": text[start:end]} | around


def matching(picture: Picture, query: str) -> list[Json]:
    """Each word of the query starts a word of the id or of a name."""
    found: Collection[Json] = picture.entries.values()
    if words := [f" {word}" for word in search_words(query)]:
        found = [each for each, text in zip(found, picture.searchable, strict=True) if all(w in text for w in words)]
    return sorted(found, key=lambda each: -each["mentions"])
