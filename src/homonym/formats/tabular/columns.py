"""Which of a user's columns or keys holds which of our fields."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from homonym.errors import InputError

_LONGEST_HEADER = 200


@functools.lru_cache(1024)
def _fold(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold()) or header.strip()


def fold(header: object) -> str:
    """A header without its case, spaces and punctuation."""
    return _fold(str(header)[:_LONGEST_HEADER])


@dataclass(frozen=True)
class Schema:
    """The fields to look for in a table's header."""

    synonyms: Mapping[str, Sequence[str]]  # per field, folded headers, best first
    main: str  # the field that a table cannot do without
    flag: str  # how a user names its column
    chosen: Mapping[str, str] = field(default_factory=dict)  # what the user said
    stand_ins: Sequence[str] = ()  # fields that make the main one needless
    positional: Sequence[str] = ()  # the columns of a table that has no header
    otherwise: str = ""  # what else a table without the main field may be

    def match(self, headers: Sequence[object]) -> dict[str, int]:
        """The column of each field that the headers have."""
        folded = [fold(header) for header in headers]
        found: dict[str, int] = {}
        for name, wanted in self.chosen.items():
            if wanted in headers:
                found[name] = headers.index(wanted)
            elif fold(wanted) in folded:
                found[name] = folded.index(fold(wanted))
        for name, synonyms in self.synonyms.items():
            if name not in self.chosen:
                columns = map(folded.index, filter(set(folded).__contains__, synonyms))
                if (column := next((c for c in columns if c not in found.values()), None)) is not None:
                    found[name] = column
        for name, within in (("id", headers[:1]), (self.main, headers)):  # as in "Person ID" and "Company name"
            if name not in found and name not in self.chosen:
                ending = re.compile(rf"[^\W\d]{{1,20}}([ _.-](?i:{name})|{name.title()}|{name.upper()})")
                columns_ending = [c for c, header in enumerate(within) if ending.fullmatch(str(header).strip())]
                if len(columns_ending) == 1 and columns_ending[0] not in found.values():
                    found[name] = columns_ending[0]
        return found

    def suffices(self, found: Mapping[str, int]) -> bool:
        return any(name in found for name in (self.main, *self.stand_ins))

    def check(
        self, headers: Sequence[object], found: Mapping[str, int], place: str, rows: Sequence[Sequence[Any]] = ()
    ) -> None:
        """Stop if a column that the user named is missing, or the main one is missing or in doubt."""
        listed = ", ".join(repr(str(header)[:40]) for header in headers[:20] if header not in (None, ""))
        for name, wanted in self.chosen.items():
            if name not in found:
                raise InputError(f"{place}: there is no column {wanted!r} for the {name}. The columns are {listed}.")
        if not self.suffices(found):
            raise InputError(
                f"{place}: cannot tell which column holds the {self.main}. The columns are {listed}.\n"
                f"Pass {self.flag}, with a header, or a column's number if the table has no header."
                + (self.otherwise and f"\n{self.otherwise}")
            )
        if self.main in found:
            taken = fold(headers[found[self.main]])
            settled = self.main in self.chosen or taken == self.main
            others = [h for column, h in enumerate(headers) if column not in found.values()]
            if rivals := [h for h in others if fold(h) in ([taken] if settled else self.synonyms[self.main])]:
                if self.chosen.get(self.main) in headers and rivals[0] != self.chosen[self.main]:
                    return
                raise InputError(
                    f"{place}: both {headers[found[self.main]]!r} and {rivals[0]!r} could hold the {self.main}. "
                    f"Rename one, or pass {self.flag}."
                )
