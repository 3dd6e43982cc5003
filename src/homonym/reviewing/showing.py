"""A picture's mentions, questions, entities and documents as JSON."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from homonym.records import Document, Mention
from homonym.reviewing.picture import Picture, search_words
from homonym.reviewing.questions import estimate_wrong
from homonym.reviewing.spans import noting_removals

Json = dict[str, Any]

_PASSAGE = 200  # characters on each side
_CANDIDATES, _CLUSTERS = 8, 4
_LEAST_SHOWN = 0.001
_DOUBTFUL = 0.1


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
        type_ = type_ or picture.type_of(rows[0])
        name = name or picture.name_of(number, type_)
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


def entities(picture: Picture, query: str, type: str | None, doubtful: bool) -> list[Json]:
    """The mentioned entities and clusters, the commonest first, or with `doubtful` the most doubtful.

    Each has `id`, `is_cluster`, `name`, `type`, its `names` as written, the counts `mentions`, `documents` and
    `decided`, and `doubt`: how many of its mentions are probably wrong.
    """
    found = [each for each in matching(picture, query) if type in (None, "", each["type"])]
    if doubtful:
        return sorted((each for each in found if each["doubt"] >= _DOUBTFUL), key=lambda each: -each["doubt"])
    return found


def entity(picture: Picture, id_: str, limit: int) -> Json:
    """An entry of `entities` with its `description`, and some `passages`, each with `score` and `decided`."""
    number = picture.number_of(id_)
    passages = [
        passage_of(picture, row) | {"score": picture.score(row), "decided": bool(picture.verdicts.is_decided[row])}
        for row in picture.members.get(number, np.zeros(0, np.int64))[:limit].tolist()
    ]
    entry = picture.entries.get(number) or {"names": [], "mentions": 0, "documents": 0, "decided": 0, "doubt": 0.0}
    return entry | candidate_of(picture, number, None) | {"passages": passages}


def documents(picture: Picture) -> list[Json]:
    """Each one's `id`, `date`, `opening` words, number of `mentions`, and `doubt`."""
    given = picture.verdicts.draft.layout.documents
    counts, doubts = (
        np.bincount(picture.amended.document, each, len(given)).tolist() for each in (picture.kept, picture.doubt)
    )
    return [
        {
            "id": each["id"],
            "date": each.get("date"),
            "opening": each["text"][:100],
            "mentions": int(count),
            "doubt": round(doubt, 3),
        }
        for each, count, doubt in zip(given, counts, doubts, strict=True)
    ]


def document(picture: Picture, number: int) -> Document:
    """As in `results`, but that a cluster's mentions have its name as their `entity_name`, labelled or not."""
    mentions = [
        {"entity_name": picture.entries.get(int(picture.identity[row]), {}).get("name")} | picture.mention(row)
        for row in picture.verdicts.rows[number]
    ]
    return picture.verdicts.draft.layout.documents[number] | {"mentions": mentions}


def results(picture: Picture) -> Iterator[Document]:
    """The documents with the corrections in, as `resolve` writes them."""
    picture.identities.look_up(picture.identity)
    for each, rows in zip(
        noting_removals(picture.verdicts.draft.layout, picture.amended.edit), picture.verdicts.rows, strict=True
    ):
        yield each | {"mentions": list(map(picture.mention, rows))}


def progress(picture: Picture) -> Json:
    """Counts, and the estimate `wrong` with its range. Names that were not found at all are not in it."""
    low, wrong, high = estimate_wrong(picture.amended.sheet, picture.doubt, len(picture.verdicts.lesson.entity))
    return {
        "documents": len(picture.verdicts.draft.layout.documents),
        "mentions": int(picture.kept.sum()),
        "decided": int((picture.kept & picture.verdicts.is_decided).sum()),
        "decisions": len(picture.amended.rules.decisions),
        "problems": len(picture.amended.rules.problems),
        "wrong": wrong,
        "wrong_low": low,
        "wrong_high": high,
    }
