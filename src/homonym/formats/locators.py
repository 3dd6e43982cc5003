"""What helps a person find a mention again: its page, and the words around it."""

import bisect
import re
from typing import NamedTuple

from homonym.records import Document

_CONTEXT = 60  # characters on each side
_LONGEST_WORD = 20
_LONGEST_NAME = 300
_SPACE = re.compile(r"\s")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Pages(NamedTuple):
    starts: list[int]
    labels: list[int | str]

    def number_at(self, offset: int) -> int:
        """The page's place in the list, or -1 before the first."""
        return bisect.bisect_right(self.starts, offset) - 1

    def label_at(self, offset: int) -> int | str | None:
        return self.labels[number] if (number := self.number_at(offset)) >= 0 else None


def pages_of(document: Document) -> Pages:
    """A `pages` of any other shape is the user's own key, as in a bibliography."""
    listed = document.get("pages")
    pages = [page for page in listed if _is_page(page)] if isinstance(listed, list) else []
    pages.sort(key=lambda page: page["start"])
    return Pages([page["start"] for page in pages], [page["page"] for page in pages])


def context(text: str, start: int, end: int) -> str:
    """The mention among its neighbours, in whole words where the script has spaces."""
    end = min(end, start + _LONGEST_NAME)
    low, high = max(0, start - _CONTEXT), end + _CONTEXT
    is_cut = low > 0, high < len(text)
    if is_cut[0] and (space := _SPACE.search(text, low, low + _LONGEST_WORD)):
        low = space.end()
    if is_cut[1]:
        high = max(text.rfind(mark, high - _LONGEST_WORD, high) for mark in " \n") + 1 or high
    return "…" * is_cut[0] + " ".join(_UNPRINTABLE.sub(" ", text[low:high]).split()) + "…" * is_cut[1]


def on_one_line(name: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", name[:_LONGEST_NAME]).split())


def _is_page(page: object) -> bool:
    return isinstance(page, dict) and type(page.get("start")) is int and type(page.get("page")) in (int, str)
