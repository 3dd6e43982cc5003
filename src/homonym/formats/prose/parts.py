"""What these readers give: documents, the files that they enclose, and the pieces that a text is put together from."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from homonym.errors import InputError
from homonym.formats.rejects import Unreadable
from homonym.formats.source import MAX_RECORD, too_long
from homonym.records import Document, Located

MAX_DEPTH = 2000  # of elements in HTML and Word files
MAX_ENCLOSING = 10  # files within files

_DAY = re.compile(r"\s*(?:D:)?(\d{4})[-/]?(\d\d)[-/]?(\d\d)")
_UNSET_YEARS = (1, 1601)  # where clocks start


class Enclosed(NamedTuple):
    """An attachment, or a member of an archive."""

    place: str
    id: str
    content: bytes
    inherited: Document  # keys for its documents, unless they have their own
    encoding: str | None = None


Parts = Iterator[Located | Unreadable | Enclosed]


class Text:
    """Collects a text. Of the gaps that are asked for between two pieces, only the widest is written."""

    GAPS = SPACE, LINE, PARAGRAPH = " ", "\n", "\n\n"

    def __init__(self, place: str) -> None:
        self._place = place
        self._pieces: list[str] = []
        self._gap = ""
        self.length = self.last_start = 0

    def gap(self, gap: str) -> None:
        if self.length and (not self._gap or self.GAPS.index(gap) > self.GAPS.index(self._gap)):
            self._gap = gap

    def line_break(self) -> None:
        self.gap(self.PARAGRAPH if self._gap == self.LINE else self.LINE)

    def add(self, piece: str) -> None:
        if piece[:1].isspace():
            self.gap(self.SPACE)
        if words := piece.strip():
            self._pieces.append(self._gap + words)
            self.last_start = self.length + len(self._gap)
            self._gap, self.length = self.SPACE * piece[-1].isspace(), self.last_start + len(words)
            if self.length > MAX_RECORD:
                raise too_long(self._place, MAX_RECORD)

    def __str__(self) -> str:
        return "".join(self._pieces)


def day(stamp: str | None) -> str | None:
    """The ISO date at the start of a time stamp."""
    found = _DAY.match(stamp or "")
    try:
        date = found and datetime.date(*map(int, found.groups()))
    except ValueError:
        return None
    return date.isoformat() if date and date.year not in _UNSET_YEARS else None


def known(**keys: object) -> Document:
    return {key: value for key, value in keys.items() if value}


def handed_down(document: Document) -> Document:
    """What an attachment keeps of its document."""
    keys: Document = {key: document[key] for key in ("subject", "sender", "recipients", "date") if key in document}
    return {"attached_to": document["id"], **keys}


def too_deep(place: str, limit: int) -> InputError:
    return InputError(f"{place}: is nested over {limit:,} levels deep, which is the limit.")


class Names:
    """Gives each file that one document encloses a name of its own."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, name: str) -> str:
        uses = self._uses[name] = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{uses}/{name}"
