"""Lists, numbers and truth values, as people type them into cells."""

import ast
import contextlib
import decimal
import math
import re
import warnings
from collections.abc import Iterable
from typing import TypeVar

import msgspec

T = TypeVar("T")

_NO_VALUE = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null", "\\n"}
_TRUE = {"true", "yes", "y", "x", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
_FALSE = {"false", "no", "n", "0", "falsch", "nein", "faux", "non", "falso"} | _NO_VALUE
_LONGEST_LITERAL = 1 << 20  # Python's parser takes hundreds of bytes for each
_PADDING = re.compile(r"[\s'’]")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")


def has_value(cell: object) -> bool:
    return str(cell)[:10].strip().lower() not in _NO_VALUE


def as_text(value: object) -> str:
    """A name or an id. Spreadsheets and pandas turn 12 into 12.0."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool) or not isinstance(value, int | float | decimal.Decimal):
        raise ValueError("must be text")
    if isinstance(value, float) and 2**53 <= abs(value) < math.inf:
        return as_rounded(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_rounded(number: float) -> str:
    """A long number as a spreadsheet shows it. It keeps 15 digits, and any further ones would be invented."""
    return f"{number:.14E}"


def written_list(cell: str) -> list[object] | None:
    return _written(cell, list) if cell.startswith("[") and cell.endswith("]") else None


def written_dict(cell: str) -> dict[object, object] | None:
    return _written(cell, dict) if cell.startswith("{") and cell.endswith("}") else None


def _written(cell: str, kind: type[T]) -> T | None:
    """In JSON, or in Python's notation, which is how pandas saves it."""
    with contextlib.suppress(ValueError, RecursionError):
        return msgspec.json.decode(cell, type=kind)
    if len(cell) > _LONGEST_LITERAL:
        return None
    with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell)
        return value if isinstance(value, kind) else None
    return None


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """The decimal marks that a column's numbers give away: `3,5` and `1.234.567` do, `1.234` does not."""
    marks = set()
    for digits in (_PADDING.sub("", cell) for cell in cells if isinstance(cell, str)):
        if grouped := _GROUPED.fullmatch(digits):
            marks |= set() if _AMBIGUOUS.fullmatch(digits) else set(".,") - {grouped[1]}
        elif plain := re.fullmatch(r"\d*([.,])\d+", digits):
            marks.add(plain[1])
    return marks


def as_number(value: object, decimal_mark: str | None = ".") -> int | float | None:
    """A number of zero or more, or None for a cell that says it has none. `decimal_mark` settles what `1.234` is."""
    if isinstance(value, str):
        if value.strip().lower() in _NO_VALUE:
            return None
        digits = _PADDING.sub("", value)
        if grouped := _GROUPED.fullmatch(digits):
            ambiguous = _AMBIGUOUS.fullmatch(digits)
            if ambiguous and decimal_mark is None:
                raise ValueError("could have a decimal mark or a thousands separator; write it without the separator")
            if not (ambiguous and grouped[1] == decimal_mark):
                digits = digits.replace(grouped[1], "")
        value = digits.replace(",", ".")
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(value, bool) or not 0 <= number < math.inf:
        raise ValueError("must be a number, zero or more")
    return int(number) if number.is_integer() and number < 2**53 else number


def as_truth(value: object) -> bool:
    word = str(value).strip().lower().removesuffix(".0")
    if word not in _TRUE | _FALSE:
        raise ValueError("must be true or false")
    return word in _TRUE
