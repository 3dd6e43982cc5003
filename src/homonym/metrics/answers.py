"""The labels of a gold or a predicted file, without its text."""

import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

from homonym.errors import HomonymWarning, InputError
from homonym.records import Located, Mention

Span = tuple[int, int]


class Answer(NamedTuple):
    """What a file says of one mention."""

    span: Span
    has_entity: bool  # a null entity is an answer too
    entity: str | None
    cluster: str | float | None
    score: float
    accept: tuple[str, ...]
    stratum: str | None


Answers = dict[str, list[Answer]]  # by document id


def collect(documents: Iterable[Located], *, is_prediction: bool = False) -> Answers:
    answers: Answers = {}
    places: dict[str, str] = {}
    kept = 0
    for place, document in documents:
        name = str(document["id"])  # tables and NIF cannot tell 7 from "7"
        if name in places:
            raise InputError(
                f"{place}: the document id {name!r} was already used at {places[name]}.\n"
                "Documents are matched by id, so give each its own."
            )
        places[name] = place
        answers[name] = [_answer(mention, place) for mention in document.get("mentions") or ()]
        kept += sum(mention.get("kept") is True for mention in document.get("mentions") or ())
    if kept and is_prediction:
        message = (
            f"{kept:,} of the answers are the editors' own, kept from the input. "
            "To score the model alone, link with --tei-names relink or --tei-names ignore."
        )
        warnings.warn(message, HomonymWarning, stacklevel=3)
    return answers


def _answer(mention: Mention, place: str) -> Answer:
    span = mention["start"], mention["end"]
    cluster, score, accept, stratum = map(mention.get, ("cluster", "score", "accept", "stratum"))
    if cluster is not None and not isinstance(cluster, str | int | float):
        raise _malformed(place, mention, "cluster", "a string or a number")
    if score is not None and not (isinstance(score, int | float) and abs(score) < 1e300):
        raise _malformed(place, mention, "score", "a number")
    if accept is not None and not (isinstance(accept, list) and all(isinstance(name, str) for name in accept)):
        raise _malformed(place, mention, "accept", "a list of ids")
    if stratum is not None and not isinstance(stratum, str):
        raise _malformed(place, mention, "stratum", "a string")
    confidence = 1.0 if score is None else score
    return Answer(span, "entity" in mention, mention.get("entity"), cluster, confidence, tuple(accept or ()), stratum)


def _malformed(place: str, mention: Mention, key: str, expected: str) -> InputError:
    where = f"{mention['start']}-{mention['end']}"
    return InputError(f'{place}: the mention at {where} has the "{key}" {mention[key]!r:.80}. It must be {expected}.')


def check_ids(gold: Answers, predicted: Answers, gold_name: str, predicted_name: str) -> None:
    """Stop if the files share no document, and warn if they share only some."""
    for answers, name in ((gold, gold_name), (predicted, predicted_name)):
        if not answers:
            raise InputError(f"{name} holds no documents, so there is nothing to score.")
    missing = [name for name, mentions in gold.items() if mentions and name not in predicted]
    extra = [name for name, mentions in predicted.items() if mentions and name not in gold]
    if gold.keys().isdisjoint(predicted):
        raise InputError(
            f"{gold_name} and {predicted_name} share no document id: the one starts with {next(iter(gold))!r}, "
            f"the other with {next(iter(predicted))!r}.\n"
            "Documents are matched by id; check that the files belong together."
        )
    for names, lacking, other, effect in (
        (missing, predicted_name, gold_name, "Their mentions count as missed."),
        (extra, gold_name, predicted_name, "Their mentions count against precision."),
    ):
        if names:
            message = f"{lacking} lacks {len(names):,} of the documents in {other}, such as {names[0]!r}. {effect}"
            warnings.warn(message, HomonymWarning, stacklevel=3)


def rename_entities(answers: Answers, canonical: Callable[[list[str]], list[str]]) -> None:
    """Replace every entity id by the one that it redirects to."""
    ids = list(
        {name for found in answers.values() for a in found for name in (a.entity, *a.accept) if name is not None}
    )
    renamed = {old: new for old, new in zip(ids, canonical(ids), strict=True) if old != new}
    for found in answers.values():
        for number, a in enumerate(found):
            if a.entity in renamed or a.accept:
                entity = None if a.entity is None else renamed.get(a.entity, a.entity)
                found[number] = a._replace(entity=entity, accept=tuple(renamed.get(name, name) for name in a.accept))


def by_span(answers: Iterable[Answer]) -> dict[Span, Answer]:
    """Of a repeated span, the last answer stands."""
    return {answer.span: answer for answer in answers}
