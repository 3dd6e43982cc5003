"""The plain ways to link to a list, as baselines. A name that several entities bear goes to the most popular."""

import re
from collections.abc import Callable
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from homonym.formats.entities import read_entities

_WORD, _LONGEST_NAME = re.compile(r"\w+"), 12


class StringMatcher:
    def __init__(self, entity_file: Path) -> None:
        entities = sorted((each.record for each in read_entities([entity_file])), key=lambda e: -e.get("popularity", 0))
        names = [(_words(name), each["id"]) for each in entities for name in (each["name"], *each.get("aliases", ()))]
        self._cased, self._folded = dict(reversed(names)), {name.casefold(): id_ for name, id_ in reversed(names)}

    def exact(self, documents: list[dict]) -> list[dict]:
        return _answered(documents, lambda name: self._folded.get(_words(name).casefold()))

    def nearest(self, documents: list[dict]) -> list[dict]:
        """By the cosine of character 3-grams."""
        grams, ids = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)), list(self._folded.values())
        names = grams.fit_transform(self._folded).T.tocsr()
        return _answered(documents, lambda name: ids[(grams.transform([_words(name)]) @ names).argmax()])

    def dictionary(self, documents: list[dict]) -> list[dict]:
        """The longest names in raw text, in their own case."""
        return [each | {"mentions": self._find(each["text"])} for each in documents]

    def _find(self, text: str) -> list[dict]:
        words, mentions, first = list(_WORD.finditer(text)), [], 0
        while first < len(words):
            for stop in range(min(first + _LONGEST_NAME, len(words)), first, -1):
                if entity := self._cased.get(" ".join(word[0] for word in words[first:stop])):
                    mentions.append({"start": words[first].start(), "end": words[stop - 1].end(), "entity": entity})
                    break
            first = stop
        return mentions


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name))


def _answered(documents: list[dict], entity_of: Callable[[str], str | None]) -> list[dict]:
    def answer(text: str, mention: dict) -> dict:
        start, end = mention["start"], mention["end"]
        return {"start": start, "end": end, "entity": entity_of(text[start:end])}

    return [each | {"mentions": [answer(each["text"], m) for m in each["mentions"]]} for each in documents]
