"""Web and e-mail addresses. A name inside one is no mention."""

import re

import numpy as np

from homonym.kernels.compiled import Longs

_REST = r"[^\s<>\"\u3000-\u9fff\uff00-\uffef]+"
# By the fixed characters that each starts with, which a search skips to.
_PATTERNS = {"://": re.compile(_REST), "www.": re.compile(rf"\w{_REST}"), "@": re.compile(r"[\w-]+\.\w[\w.-]*")}
_OPENING = re.compile(r"[A-Za-z0-9_.+-]*")
_LONGEST_OPENING = 64


def find_addresses(text: str, bounds: Longs) -> tuple[Longs, Longs]:
    """Their starts and ends, in a text that joins documents with these bounds."""
    found = []
    for mark, pattern in _PATTERNS.items():
        position = 0
        while (start := text.find(mark, position)) >= 0:
            document, position = int(np.searchsorted(bounds, start, side="right")), start + len(mark)
            opening = _OPENING.match(text[max(int(bounds[document - 1]), start - _LONGEST_OPENING) : start][::-1])
            if opening and (opening.end() or mark != "@") and (rest := pattern.match(text, position, bounds[document])):
                found.append((start - opening.end(), position := rest.end()))
    starts, ends = np.array(found, np.int64).reshape(-1, 2).T
    return starts, ends
