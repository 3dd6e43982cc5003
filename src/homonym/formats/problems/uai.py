"""Graphical models in the format of the UAI competitions, and their evidence files.

No count in a file reserves memory: a list grows only by the numbers that are really there.
"""

import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homonym.errors import InputError
from homonym.formats.options import ReadOptions
from homonym.formats.source import Source, open_source
from homonym.kernels.compiled import Doubles, Longs

_KINDS = ("MARKOV", "BAYES")
_COMMENT = re.compile(r"#.*|^\s*c(\s.*)?$|[\ufeff\x1a]")
_WORD = re.compile(r"\S+")
_MAX_COUNT = 2**31 - 1


class Network(NamedTuple):
    domains: Longs
    scopes: list[list[int]]
    entries: Doubles  # the natural logs of all tables in turn; a scope's last variable runs fastest
    evidence: dict[int, int]


def is_uai(source: Source) -> bool:
    words = (word for line in source.sample.splitlines() for word in _COMMENT.sub("", line).split())
    return source.suffix == ".uai" or next(words, "").upper() in _KINDS


def read_uai(source: Source) -> Network:
    """The model, with the evidence in `NAME.evid` if that file exists."""
    words = _Words(source)
    if (kind := words.next("MARKOV or BAYES")).upper() not in _KINDS:
        raise words.unexpected("MARKOV or BAYES", kind)
    variables = words.whole("the number of variables")
    domains = [words.whole(f"the domain size of variable {variable}", 1) for variable in range(variables)]
    scopes = [_read_scope(words, factor, variables) for factor in range(words.whole("the number of factors"))]
    entries = array("d")
    for factor, scope in enumerate(scopes):
        size = words.whole(f"the number of entries of factor {factor}")
        expected = 1
        for variable in scope:
            expected = min(expected * domains[variable], _MAX_COUNT + 1)
        if size != expected:
            needed = f"{expected:,}" if expected <= _MAX_COUNT else "too many to hold"
            raise InputError(
                f"{words.place}: factor {factor} lists {size:,} entries, but the domains of its variables make "
                f"{needed}. Check its scope, and the length of the table before it."
            )
        what = f"an entry of factor {factor}, a number that is 0 or more (not a logarithm)"
        entries.extend(words.log_potential(what) for _ in range(size))
    words.finish("the last table")
    return Network(np.array(domains, np.int64), scopes, np.array(entries), _read_evidence(source.path, domains))


def _read_scope(words: "_Words", factor: int, variables: int) -> list[int]:
    arity = words.whole(f"the number of variables of factor {factor}", 0, variables)
    scope = [words.whole(f"a variable of factor {factor}", 0, variables - 1) for _ in range(arity)]
    if len(set(scope)) < arity:
        raise InputError(f"{words.place}: factor {factor} names a variable twice. List each once.")
    return scope


def _read_evidence(model: Path, domains: list[int]) -> dict[int, int]:
    plain = model.with_suffix("") if model.suffix.lower() in (".gz", ".bz2", ".xz") else model
    names = Path(f"{model}.evid"), Path(f"{plain}.evid"), plain.with_suffix(".evid")
    path = next((name for name in names if name.is_file() and name != model), None)
    if path is None:
        return {}
    with open_source(path, ReadOptions()) as source:
        length = sum(1 for _ in _Words(source))
    evidence: dict[int, int] = {}
    with open_source(path, ReadOptions()) as source:
        words = _Words(source)
        # Before 2014 the file started with a number of samples, which makes its length even.
        if length and length % 2 == 0 and words.whole("the number of observed variables") != 1:
            raise InputError(
                f"{path}: expected a count and then that many pairs of a variable and its value; found {length} "
                "numbers. Give one complete sample."
            )
        for _ in range(words.whole("the number of observed variables") if length else 0):
            variable = words.whole("an observed variable", 0, len(domains) - 1)
            value = words.whole(f"a value of variable {variable}", 0, domains[variable] - 1)
            if evidence.setdefault(variable, value) != value:
                raise InputError(f"{words.place}: variable {variable} is observed with two values. Keep one.")
        words.finish("the last observation")
    return evidence


class _Words:
    """A file's words, whatever white space parts them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._line = 1
        self._words = self._scan()

    def __iter__(self) -> Iterator[str]:
        return self._words

    def _scan(self) -> Iterator[str]:
        for number, line in enumerate(self._source.lines(), 1):
            self._line = number
            yield from (match[0] for match in _WORD.finditer(_COMMENT.sub("", line.rstrip())))

    @property
    def place(self) -> str:
        return self._source.line(self._line)

    def next(self, what: str) -> str:
        word = next(self._words, None)
        if word is None:
            raise InputError(
                f"{self.place}: the file ends where it should give {what}. It is truncated, or a count is too high."
            )
        return word

    def whole(self, what: str, least: int = 0, most: int = _MAX_COUNT) -> int:
        word = self.next(what)
        if not (word.isdecimal() and len(word) < 20 and least <= int(word) <= most):
            raise self.unexpected(f"{what}, a whole number from {least} to {most:,}", word)
        return int(word)

    def log_potential(self, what: str) -> float:
        word = self.next(what)
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise self.unexpected(what, word)
        return math.log(value) if value else -math.inf

    def finish(self, last: str) -> None:
        if (word := next(self._words, None)) is not None:
            raise InputError(
                f"{self.place}: {word[:40]!r} follows {last}. Remove it, or mend the count that is too low."
            )

    def unexpected(self, what: str, word: str) -> InputError:
        return InputError(f"{self.place}: expected {what}; found {word[:40]!r}. Mend it, or the counts before it.")
