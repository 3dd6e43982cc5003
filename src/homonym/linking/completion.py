"""Documents in which editors have marked some names: their answers stand, and the other names are found."""

from collections.abc import Callable, Sequence

from homonym.linking.descriptions import as_given, describe, with_answer
from homonym.linking.lexicon import Lexicon
from homonym.records import PARTLY_MARKED, Document, Mention, is_guess, is_partly_marked, with_further_mentions
from homonym.storage.tables import distinct
from homonym.text.tokens import hash_strings


def as_unmarked(documents: Sequence[Document]) -> list[Document]:
    """The partly marked ones, for a search."""
    return [_without(document, PARTLY_MARKED, "mentions") for document in documents if is_partly_marked(document)]


def as_marked(documents: Sequence[Document]) -> list[Document]:
    return [_without(document, PARTLY_MARKED) if is_partly_marked(document) else document for document in documents]


def completed(
    lexicon: Lexicon, documents: Sequence[Document], marked: list[Document], unmarked: list[Document]
) -> list[Document]:
    """From the answers for `as_marked` and `as_unmarked`."""
    searched, keep = iter(unmarked), _keeper(lexicon, documents)
    for document, linked in zip(documents, marked, strict=True):
        if is_partly_marked(document):
            given = list(map(keep, document["mentions"], linked["mentions"]))
            linked["mentions"] = with_further_mentions(given, next(searched)["mentions"])
    return marked


def _keeper(lexicon: Lexicon, documents: Sequence[Document]) -> Callable[[Mention, Mention], Mention]:
    mentions = (mention for document in filter(is_partly_marked, documents) for mention in document["mentions"])
    ids = list({mention.get("entity") for mention in mentions} - {None})
    found = lexicon.find(hash_strings(ids))
    described = describe(lexicon, distinct(found[found >= 0]))
    entities = {id_: described.get(entity, {"entity": id_}) for id_, entity in zip(ids, found.tolist(), strict=True)}

    def keep(given: Mention, answer: Mention) -> Mention:
        if given.get("entity") is None:
            return answer
        score = given.get("score", 1.0) if is_guess(given) else 1.0
        own = {"text": answer["text"], **entities[given["entity"]], "score": score, "kept": True}
        return with_answer(as_given(given), own)

    return keep


def _without(document: Document, *keys: str) -> Document:
    return {key: value for key, value in document.items() if key not in keys}
