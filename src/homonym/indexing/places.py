"""Where in a document an entity is mentioned, as an index says it: `3–5, 9`."""

import bisect
import re
from collections.abc import Iterable

from homonym.formats.locators import Pages, on_one_line, pages_of
from homonym.records import Document

_LINE_BREAK = re.compile(r"\r\n?|\n")
_LONG_DOCUMENT = 200  # lines
_LINES_ON_A_PAGE = 50  # mentions no further apart make one range


class Places:
    """Pages. A long document that has none gets lines instead, and a short one needs neither."""

    def __init__(self, document: Document) -> None:
        self._pages = pages_of(document)
        self._breaks = [] if self._pages.starts else [found.end() for found in _LINE_BREAK.finditer(document["text"])]
        self.unit = "pages" if self._pages.starts else "lines" if len(self._breaks) >= _LONG_DOCUMENT else None

    def of(self, starts: Iterable[int]) -> str:
        if self.unit == "pages":
            return _page_ranges(self._pages, sorted({self._pages.number_at(start) for start in starts} - {-1}))
        if self.unit is None:
            return ""
        runs: list[list[int]] = []
        for line in sorted({bisect.bisect_right(self._breaks, start) + 1 for start in starts}):
            if runs and line - runs[-1][1] <= _LINES_ON_A_PAGE:
                runs[-1][1] = line
            else:
                runs.append([line, line])
        return _ranges(runs)


def _page_ranges(pages: Pages, numbers: list[int]) -> str:
    """A range needs neighbouring pages that are counted alike: not `xii–1`, nor `4–7` where 5 and 6 are missing."""
    runs: list[list[str]] = []
    for before, number in zip([-2, *numbers], numbers, strict=False):
        label = on_one_line(str(pages.labels[number]))
        if runs and label == runs[-1][1]:
            continue
        if runs and _follows(runs[-1][1], label, number == before + 1):
            runs[-1][1] = label
        else:
            runs.append([label, label])
    return _ranges(runs)


def _follows(before: str, label: str, is_next: bool) -> bool:
    if before.isdecimal() and label.isdecimal():
        return int(label) == int(before) + 1
    return is_next and before[:1].isdecimal() == label[:1].isdecimal()


def _ranges(runs: Iterable[list[int] | list[str]]) -> str:
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)
