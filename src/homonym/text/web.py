"""Web and e-mail addresses. A name inside one is no mention."""

import re

import numpy as np

from homonym.kernels.compiled import Longs

_REST = r"[^\s<>\"\u3000-\u9fff\uff00-\uffef]+"
# Each starts with fixed characters, which a search skips to.
_MARKS = tuple(map(re.compile, (f"://{_REST}", rf"www\.\w{_REST}", r"@[\w-]+\.\w[\w.-]*")))
_OPENING = re.compile(r"[A-Za-z0-9_.+-]*")
_LONGEST_OPENING = 64


def find_addresses(text: str, bounds: Longs) -> tuple[Longs, Longs]:
    """Their starts and ends, in a text that joins documents with these bounds."""
    found = []
    for pattern in _MARKS:
        position = 0
        while match := pattern.search(text, position):
            document = int(np.searchsorted(bounds, match.start(), side="right"))
            low, high = max(int(bounds[document - 1]), match.start() - _LONGEST_OPENING), int(bounds[document])
            position = min(match.end(), high)
            opening = _OPENING.match(text[low : match.start()][::-1])
            if opening and (opening.end() or match[0][0] != "@") and pattern.match(text, match.start(), high):
                found.append((match.start() - opening.end(), position))
    starts, ends = np.array(found, np.int64).reshape(-1, 2).T
    return starts, ends
