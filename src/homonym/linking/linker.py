"""From documents to the same documents with answers."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from homonym.errors import SettingsError
from homonym.kb.shards import NIL, keys_of_lists
from homonym.kernels.compiled import Doubles, Longs
from homonym.linking import completion, passages
from homonym.linking.batch import MISSED, Batch, Found, Mentions, Ranking, mentions_at
from homonym.linking.descriptions import as_given, describe, with_answer
from homonym.linking.detection.spotting import with_other_names
from homonym.linking.lexicon import Lexicon
from homonym.records import Document, Mention
from homonym.storage.tables import distinct, group_rows, owners, take
from homonym.text.features import field_terms
from homonym.text.kinds import kinds_of
from homonym.text.tokens import pack
from homonym.text.years import years_of

# NIL must be this many times as likely as the best candidate: a wrong NIL loses a link and founds a duplicate entity.
_NIL_ODDS = 1.5
_SERIOUS_DOUBT = 0.1  # a less likely NIL is not what an explanation should argue against
OUTCOMES = "_outcomes"  # a mention's key: its entities, their probabilities, and how sure its span is


class Method(Protocol):
    def find(self, batch: Batch, strictness: float, *, guess_unknown: bool = True) -> Found:
        """Below a `strictness` of 1, less likely mentions are found too.

        With `guess_unknown`, a method that has learned no detector may offer what merely looks like a name.
        """

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking: ...


@dataclass(frozen=True)
class Request:
    """What to say about each mention."""

    top: int = 0
    explain: bool = False
    threshold: float | None = None
    all_names: bool = False  # the name finder adds those that the KB lacks
    outcomes: bool = False  # for a caller that weighs them again, and removes the key

    def __post_init__(self) -> None:
        if self.top < 0:
            raise SettingsError(f"--top must be 0 or more; found {self.top}.")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise SettingsError(f"--threshold is a probability, from 0 to 1; found {self.threshold}.")


class Linked(NamedTuple):
    documents: list[Document]
    unknown: list[tuple[int, str]]  # the listed candidates that the KB lacks, each with its document's number


def link_documents(lexicon: Lexicon, method: Method, documents: Sequence[Document], request: Request) -> Linked:
    """The documents are not changed: the result holds copies."""
    if unmarked := completion.as_unmarked(documents):
        marked = link_documents(lexicon, method, completion.as_marked(documents), request)
        found = link_documents(lexicon, method, unmarked, request).documents
        return marked._replace(documents=completion.completed(lexicon, documents, marked.documents, found))
    result = Linked([], [])

    def link(some: Sequence[Document]) -> list[Document]:
        linked, unknown = _link_batch(lexicon, method, some, request)
        result.unknown.extend((len(result.documents) + number, candidate) for number, candidate in unknown)
        return linked

    for is_long, group in itertools.groupby(documents, lambda each: len(each["text"]) > passages.LONGEST_PASSAGE):
        if not is_long:
            result.documents.extend(link(list(group)))
            continue
        for document in group:
            mentions = passages.link_in_passages(document, lambda passage: link([passage])[0]["mentions"])
            result.documents.append(document | {"mentions": mentions})
    return result


def _link_batch(lexicon: Lexicon, method: Method, documents: Sequence[Document], request: Request) -> Linked:
    batch = Batch(
        lexicon, pack([document["text"] for document in documents]), field_terms(documents), years_of(documents)
    )
    mentions, given, detection = _collect_mentions(batch, method, documents, request)
    answers: list[Mention] = []
    unknown = []
    if given:
        ranking = method.rank(batch, mentions)
        answers = _answer(lexicon, batch, mentions, given, detection, ranking, request)
        for row in np.flatnonzero(ranking.entity >= lexicon.size).tolist():
            mention = np.searchsorted(ranking.bounds, row, side="right") - 1
            unknown.append((int(mentions.spans.document[mention]), given[mention]["candidates"][ranking.place[row]]))
    bounds = group_rows(mentions.spans.document, len(documents)).tolist()
    return Linked([d | {"mentions": answers[bounds[i] : bounds[i + 1]]} for i, d in enumerate(documents)], unknown)


def _collect_mentions(
    batch: Batch, method: Method, documents: Sequence[Document], request: Request
) -> tuple[Mentions, list[Mention], Doubles]:
    """The given spans, and those found in the documents that give none; their records; how sure each is."""
    lists = [document.get("mentions") for document in documents]
    given = [as_given(mention) for each in lists if each for mention in each]
    document = np.repeat(np.arange(len(lists)), [len(each or ()) for each in lists])
    start, end = (
        np.array([m[key] for m in given], np.int64) + batch.texts.bounds[document] for key in ("start", "end")
    )
    detection: Doubles = np.ones(len(given))
    candidates = [mention.get("candidates") for mention in given]
    has_list = np.array([each is not None for each in candidates], bool)
    keys = keys_of_lists([each or () for each in candidates])

    if searched := [each is None for each in lists] if None in lists else None:
        threshold = request.threshold
        strictness = 1.0 if threshold is None else min(max(threshold * 2.5, 0.1), 1.0)
        found = method.find(batch, strictness, guess_unknown=not request.all_names)
        found = with_other_names(batch, found) if request.all_names else found
        owner = np.searchsorted(batch.tokens.bounds, found.first, side="right") - 1
        kept = np.flatnonzero(np.array(searched)[owner] & (found.probability >= (threshold or 0)))
        order = np.argsort(np.append(document, owner[kept]), kind="stable")
        document = np.append(document, owner[kept])[order]
        start = np.append(start, batch.tokens.start[found.first[kept]])[order]
        end = np.append(end, batch.tokens.end[found.stop[kept] - 1])[order]
        detection = np.concatenate([detection, found.probability[kept]], dtype=np.float64)[order]
        has_list = np.append(has_list, np.zeros(len(kept), bool))[order]
        keys = take(keys._replace(bounds=np.pad(keys.bounds, (0, len(kept)), "edge")), order)
        given = list(map((given + [{}] * len(kept)).__getitem__, order.tolist()))
    is_found = np.array([each is None for each in lists], bool)[document]
    mentions = mentions_at(batch, document, start, end, keys)
    return mentions._replace(has_list=has_list, kind=kinds_of(given), is_found=is_found), given, detection


def _answer(
    lexicon: Lexicon,
    batch: Batch,
    mentions: Mentions,
    given: list[Mention],
    detection: Doubles,
    ranking: Ranking,
    request: Request,
) -> list[Mention]:
    mention, starts = owners(ranking.bounds), ranking.bounds[:-1]
    score = ranking.probability * detection[mention]
    best = choose_rows(ranking, score, request.threshold)
    shown = best
    if request.top or request.explain:
        order = np.lexsort((ranking.place, -score, ranking.entity < 0, mention))
        shown = np.append(best, order[np.arange(len(order)) - starts[mention] < request.top])
    entities = distinct(ranking.entity[shown])
    entities = entities[(entities >= 0) & (entities < lexicon.size)]
    described = describe(lexicon, entities)

    offset = batch.texts.bounds[mentions.spans.document]
    columns = (mentions.start - offset).tolist(), (mentions.end - offset).tolist(), mentions.names
    chosen = map(described.get, ranking.entity[best].tolist(), itertools.repeat({}))
    answers: list[Mention] = [
        {"start": start, "end": end, "text": name, "entity": None, "score": probability, **keys}
        for start, end, name, keys, probability in zip(*columns, chosen, np.round(score[best], 4).tolist(), strict=True)
    ]
    if any("entity_fields" in keys for keys in described.values()):
        for answer in answers:
            if "entity_fields" in answer:  # a caller may change one mention's
                answer["entity_fields"] = answer["entity_fields"].copy()
    places = ranking.place[best].tolist()
    for number in itertools.compress(range(len(given)), given):
        record, place = given[number], places[number]
        answers[number] = with_answer(record, answers[number])
        if place >= 0:
            answers[number]["entity"] = record["candidates"][place]
    if request.outcomes:
        for answer, own, sure in zip(answers, map(slice, starts, ranking.bounds[1:]), detection, strict=True):
            answer[OUTCOMES] = ranking.entity[own], ranking.probability[own], sure

    if request.top or request.explain:
        for number, answer in enumerate(answers):
            rows = order[ranking.bounds[number] : ranking.bounds[number + 1] - 2].tolist()
            nil = ranking.bounds[number + 1] - 1
            if request.top:
                answer["ranking"] = [
                    {
                        "entity": answer["candidates"][place]
                        if place >= 0
                        else described[ranking.entity[row]]["entity"],
                        "score": round(float(score[row]), 4),
                    }
                    for row, place in zip(rows[: request.top], ranking.place[rows].tolist(), strict=False)
                ]
                listed = (described.get(entity) for entity in ranking.entity[rows[: request.top]].tolist())
                answer["ranking_names"] = [
                    keys["entity_name"] if keys else candidate["entity"]
                    for keys, candidate in zip(listed, answer["ranking"], strict=True)
                ]
                answer["nil_score"] = round(float(score[nil]), 4)
            if request.explain:
                rival = next((row for row in rows if row != best[number]), nil)
                if best[number] != nil and score[nil] > max(score[rival], _SERIOUS_DOUBT):
                    rival = nil
                answer["explanation"] = ranking.explain(number, best[number], rival)
                if detection[number] < 1:
                    detail = f"{detection[number]:.0%} sure that this span is a mention"
                    answer["explanation"].append({"signal": "detection", "weight": 0.0, "detail": detail})
    return answers


def choose_rows(ranking: Ranking, score: Doubles, threshold: float | None) -> Longs:
    """Each mention's likeliest outcome; with a threshold, its best candidate if that reaches it, and else NIL."""
    mention, starts, nil = owners(ranking.bounds), ranking.bounds[:-1], ranking.bounds[1:] - 1
    barred = ranking.entity == MISSED if threshold is None else (ranking.entity <= NIL) | (score < threshold)
    eligible = np.where(barred, -1, ranking.probability / np.where(ranking.entity == NIL, _NIL_ODDS, 1))
    top = np.maximum.reduceat(eligible, starts)
    best = np.minimum.reduceat(np.where(eligible == top[mention], np.arange(len(score)), len(score)), starts)
    return np.where(top < 0, nil, best)
