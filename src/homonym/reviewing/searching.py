"""Where a spelling stands in a text, as whole words."""

import functools
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

# The scripts from Thai on are written without spaces, or nearly so.
_WORD = re.compile(r"(?>[^\W\d_\u0e00-\U0010ffff]++|[\u0300-\u036f])++")


def cuts_a_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and _WORD.fullmatch(text, place - 1, place + 1) is not None


class Searcher:
    def __init__(self, text: str) -> None:
        self.text = text
        self._words: dict[str, Sequence[int]] | None = None

    def index(self) -> None:
        """Note where each word starts, so that a search need not read the whole text."""
        if self._words is None:
            words = defaultdict[str, "array[int]"](functools.partial(array, "q"))
            for word in _WORD.finditer(self.text):
                words[word[0]].append(word.start())
            self._words = dict(words)

    def places(self, spelling: str, *, loosely: bool = False) -> Iterator[tuple[int, int]]:
        """`loosely`, the name may have capitals added, or other spacing, apostrophes or accent codes."""
        text, forms = self.text, [spelling]
        if loosely:
            forms += [spelling.upper(), spelling.title()]
            forms += [form.replace(*pair) for form in forms for pair in ("'’", "’'")]
            forms += [unicodedata.normalize(how, form) for form in forms for how in ("NFC", "NFD")]
        for first, *others in dict.fromkeys(tuple(form.split()) if loosely else (form,) for form in forms):
            for start in self._starts(first):
                end = start + len(first)
                for word in others:
                    gap = text[end : end + 8]
                    after = end + len(gap) - len(gap.lstrip())
                    end = after + len(word) if after > end > 0 and text.startswith(word, after) else 0
                if end and not (cuts_a_word(text, start) or cuts_a_word(text, end)):
                    yield start, end

    def _starts(self, piece: str) -> Iterator[int]:
        """It may leave out those that cut a word."""
        if self._words is not None and (
            known := [(self._words.get(word[0], ()), word.start()) for word in _WORD.finditer(piece)]
        ):
            rarest, offset = min(known, key=lambda each: len(each[0]))
            yield from (at - offset for at in rarest if at >= offset and self.text.startswith(piece, at - offset))
            return
        start = -1
        while (start := self.text.find(piece, start + 1)) >= 0:
            yield start
