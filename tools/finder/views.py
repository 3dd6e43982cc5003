"""The ways in which each source is shown to the finder. A rewritten text keeps its length."""

import functools
import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from homonym.names.lexicon import FREQUENCY_SHIFT
from homonym.names.spans import token_facts
from homonym.records import Document
from homonym.text.tokens import pack, tokenize

_VOWELS, _CONSONANTS = "aeiou", "bdgklmnprstv"


class View(NamedTuple):
    batches: Callable[[list[Document]], Iterator[list[Document]]]
    rewrite: Callable[[Document], str]
    share: float


def _batches(characters: int, documents: list[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document["text"])) >= characters:
            yield batch
            batch, size = [], 0
    yield from [batch] if batch else []


def _sentences(documents: list[Document], most: int = 2500) -> Iterator[list[Document]]:
    """Some of those with a name, each as a text of its own."""
    found = []
    for document in documents:
        text, mentions = document["text"], document["mentions"]
        cuts = [end.end() for end in re.finditer(r"[^\W\d]{4}\s?[.!?]\s+(?=[A-Z])", text)]
        cuts = [cut for cut in cuts if not any(m["start"] < cut < m["end"] for m in mentions)]
        for low, high in zip([0, *cuts], [*cuts, len(text)], strict=True):
            inside = [
                m | {"start": m["start"] - low, "end": m["end"] - low} for m in mentions if low <= m["start"] < high
            ]
            found += [[{"text": text[low:high], "mentions": inside}]] if inside else []
    return iter(found[:: len(found) // most + 1])


def _as_written(document: Document) -> str:
    return document["text"]


@functools.cache
def _is_common(word: str) -> bool:
    texts = pack([word])
    return bool(token_facts(texts.characters, tokenize(texts), np.zeros(1, np.int64))[0] >> FREQUENCY_SHIFT > 2)


def _with_nouns(document: Document) -> str:
    """German gives every noun a capital, and other languages once did. A rare noun is mostly a long compound."""

    def like_a_noun(match: re.Match) -> str:
        word = match[0]
        is_noun = zlib.crc32(word.encode()) % 16 < min(len(word) + 1, 10) and (len(word) > 7 or _is_common(word))
        return word[0].upper() + word[1:] if is_noun else word

    return re.sub(r"\w{4,}", like_a_noun, document["text"])


def _with_strange_names(document: Document) -> str:
    """Most names of a user's collection are in no vocabulary. The last word of `Bank of Tokyo` or `Leeds United`
    may be the name or say what it is, so only some words change, and they keep their endings."""
    text = document["text"]
    names = {word for m in document["mentions"] for word in re.findall(r"\w{4,}", text[m["start"] : m["end"]])}

    def strange(match: re.Match) -> str:
        word = match[0]
        key = zlib.crc32(f"{word[:4]}{len(text)}".encode())
        if word not in names or not word.istitle() or key % 4 == 0:
            return word
        kinds = (_VOWELS if letter in _VOWELS else _CONSONANTS for letter in word[:-1].lower())
        return (
            "".join(kind[(key >> place % 24) % len(kind)] for place, kind in enumerate(kinds, 2)) + word[-1]
        ).title()

    return re.sub(r"\w{4,}", strange, text)


def _of(characters: int):
    return functools.partial(_batches, characters)


# Batches are of several sizes, so that the finder needs no large collection.
VIEWS = [
    View(_of(600_000), _as_written, 0.32),
    View(_of(8000), _as_written, 0.16),
    View(_of(1), _as_written, 0.08),
    View(_sentences, _as_written, 0.08),
    View(_sentences, _with_strange_names, 0.1),
    View(_of(8000), _with_strange_names, 0.09),
    View(_of(20_000), lambda document: document["text"].lower(), 0.06),
    View(_of(20_000), lambda document: document["text"].upper(), 0.03),
    View(_of(20_000), _with_nouns, 0.07),
    View(_sentences, lambda document: _with_nouns(document | {"text": _with_strange_names(document)}), 0.05),
]
