"""Documents, mentions and entities. They are plain dicts, so that keys unknown to homonym pass through."""

import bisect
import itertools
from typing import Any, NamedTuple

from homonym.errors import InputError

Document = dict[str, Any]
Mention = dict[str, Any]
Entity = dict[str, Any]

PARTLY_MARKED = "partly_marked"  # a document's key: the entities of its mentions stand, and it may have more names


class Located(NamedTuple):
    """A record and where it was read, such as `news.jsonl, line 12`."""

    place: str
    record: dict[str, Any]


def check_document(document: object, place: str) -> Document:
    """Return the document if it follows the format, and raise InputError if not."""
    if not isinstance(document, dict):
        raise InputError(f'{place}: expected a document such as {{"id": "a", "text": "..."}}, found {_show(document)}.')
    text = document.get("text")
    if not isinstance(text, str):
        found = _show(text) if "text" in document else f"only the keys {_show(list(document))}"
        raise InputError(f'{place}: a document needs a "text" that is a string; found {found}.')
    fields = document.get("fields")
    if fields is not None and not isinstance(fields, dict):
        raise InputError(f'{place}: "fields" must map names to strings or lists of strings; found {_show(fields)}.')
    mentions = document.get("mentions")
    if mentions is not None:
        if not isinstance(mentions, list):
            raise InputError(f'{place}: "mentions" must be a list; found {_show(mentions)}.')
        for number, mention in enumerate(mentions, 1):
            if problem := _mention_problem(mention, len(text)):
                raise InputError(f"{place}: mention {number} {problem}")
    return document


def field_values(document: Document) -> list[tuple[str, str]]:
    """A document's `fields` as (name, value) pairs, without the empty ones."""
    return [
        (name, str(item))
        for name, value in (document.get("fields") or {}).items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None and item != ""
    ]


def is_partly_marked(document: Document) -> bool:
    return document.get(PARTLY_MARKED) is True and document.get("mentions") is not None


def is_guess(mention: Mention) -> bool:
    """In a partly marked document: whether an earlier run gave its answer, and not an editor."""
    score = mention.get("score")
    return (isinstance(score, float) and score < 1) or str(mention.get("cluster")).startswith("new:")


def without_guesses(document: Document) -> Document:
    """For learning, since homonym's own answers would only confirm themselves."""
    if not is_partly_marked(document):
        return document
    return document | {"mentions": list(itertools.filterfalse(is_guess, document["mentions"]))}


def needs_search(document: Document) -> bool:
    return document.get("mentions") is None or is_partly_marked(document)


def with_further_mentions(given: list[Mention], found: list[Mention]) -> list[Mention]:
    """The given ones and those found that overlap none of them, in the text's order."""
    spans = sorted((mention["start"], mention["end"]) for mention in given)
    reach = [0, *itertools.accumulate((end for _, end in spans), max)]
    free = [mention for mention in found if reach[bisect.bisect_left(spans, (mention["end"],))] <= mention["start"]]
    return sorted(given + free, key=lambda mention: (mention["start"], -mention["end"]))


def _mention_problem(mention: object, length: int) -> str | None:
    if not isinstance(mention, dict):
        return f'must be an object such as {{"start": 0, "end": 6}}; found {_show(mention)}.'
    start, end = mention.get("start"), mention.get("end")
    if type(start) is not int or type(end) is not int:
        return f'needs whole numbers for "start" and "end"; found {_show(start)} and {_show(end)}.'
    if end > length:
        return (
            f"ends at {end}, but the text has {length} characters.\n"
            "Offsets count code points; if yours count UTF-16 units or bytes, pass --offsets utf-16 or --offsets utf-8."
        )
    if not 0 <= start < end:
        return f"runs from {start} to {end}. It must start at 0 or later, and end after its start."
    entity = mention.get("entity")
    if entity is not None and not isinstance(entity, str):
        return f'has the "entity" {_show(entity)}. An id is a string, so put it in quotes; null means not in the KB.'
    candidates = mention.get("candidates")
    if candidates is not None and not (isinstance(candidates, list) and all(type(c) is str for c in candidates)):
        return f'has the "candidates" {_show(candidates)}. They must be a list of ids, each a string.'
    return None


def _show(value: object) -> str:
    shown = "null" if value is None else repr(value)
    return shown if len(shown) <= 80 else shown[:77] + "..."
