"""Person-X sets: hide names, and keep them as the labels that a clustering should recover."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from homonym.errors import SettingsError
from homonym.names.finding.documents import read_documents, with_names
from homonym.records import Document

PLACEHOLDER = "X"


def frequent_names(documents: Iterable[Document], count: int) -> list[str]:
    """The most frequent mention texts that are names: not lower case, and not sharing a word with a commoner one."""
    seen: Counter[str] = Counter()
    for document in documents:
        if document.get("mentions") is None:
            (document,) = with_names([document], read_documents([document]))
        seen.update(document["text"][m["start"] : m["end"]] for m in document["mentions"])
    names: list[str] = []
    taken: set[str] = set()
    for name, _ in seen.most_common():
        if name[0].isalpha() and not name[0].islower() and name[-1].isalpha() and taken.isdisjoint(name.split()):
            names.append(name)
            taken.update(name.split())
            if len(names) == count:
                break
    return names


def hidden_windows(documents: Iterable[Document], names: Sequence[str], window: int) -> Iterator[Document]:
    """A document for each use of a name, with `window` characters on each side. Windows do not overlap."""
    if not names or not all(name.strip() for name in names):
        raise SettingsError("There are no names to hide, or one of them is empty. Give names that the texts use.")
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(spelled)
    for document in documents:
        text, free = document["text"], 0
        uses = [use for use in pattern.finditer(text) if _stands_alone(text, use.start(), use.end())]
        for number, use in enumerate(uses):
            if free and use.start() - window < free:
                continue
            start, free = max(use.start() - window, 0), use.end() + window
            pieces, position, offset = [], start, 0
            for other in uses[max(number - window, 0) : number + window + 1]:
                if other[0] == use[0] and other.end() > start and other.start() < free:
                    pieces += [text[position : other.start()], PLACEHOLDER]
                    position = other.end()
                    if other is use:
                        offset = sum(map(len, pieces)) - len(PLACEHOLDER)
            mention = {"start": offset, "end": offset + len(PLACEHOLDER), "cluster": use[0]}
            yield {"text": "".join(pieces) + text[position:free], "mentions": [mention]}


def shuffled_sample(documents: Iterable[Document], most: int | None, seed: int) -> list[Document]:
    """At most `most` of the documents, with ids and an order that say nothing of their source."""
    draw, kept = random.Random(seed), list[Document]()
    for seen, document in enumerate(documents, 1):
        if most is None or len(kept) < most:
            kept.append(document)
        elif (place := draw.randrange(seen)) < most:
            kept[place] = document
    draw.shuffle(kept)
    return [{"id": f"x{number}"} | document for number, document in enumerate(kept)]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Only letters that have case make a longer word of it: other scripts may do without spaces."""
    return not any(letter.lower() != letter.upper() for letter in (text[start - 1 : start], text[end : end + 1]))
