"""A name as an index prints it, and where it is filed."""

import functools
import re
import unicodedata
from collections.abc import Collection, Sequence

from homonym.formats.locators import on_one_line
from homonym.names.lexicon import ADDRESS, FUNCTION_WORD, GENERATION, GIVEN_NAME, RANK
from homonym.names.parsing import parse_strings
from homonym.text.names import without_qualifier

_ROMAN = re.compile(r"[IVX]+\.?")
_ARTICLE = re.compile(r"^the\s+(?=\w)", re.IGNORECASE)
_NO_SURNAME = ("of", "the", "&")
_SAINT = ("St.", "St", "Ste.")
_TITLE = ADDRESS | RANK
_SILENT = re.compile(r"['’ʼ\u0300-\u036f\u00ad]")
_WORDS = re.compile(r"\d+|[^\s\d!-/:-@\[-`{-¿\u2000-\u206f\u3000-\u303f]+")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_DIGITS = 20


def headings(names: Sequence[tuple[str, Collection[str] | None]]) -> list[str]:
    """Each name comes with its variants if it is a person's, and is then turned round: `Brack, Dr. Ysolde`."""
    plain = [on_one_line(name) for name, _ in names]
    words = list({word for name, (_, forms) in zip(plain, names, strict=True) if forms for word in name.split()})
    parsed, flags = parse_strings(words), {}
    found, bounds = parsed.words["flags"].tolist(), parsed.bounds.tolist()
    for word, first, stop in zip(words, bounds, bounds[1:], strict=False):
        flags[word] = found[first] if stop == first + 1 else found[first] & GIVEN_NAME if stop > first else 0
    return [_inverted(name, forms, flags) if forms else name for name, (_, forms) in zip(plain, names, strict=True)]


def filing_key(heading: str) -> str:
    """Word by word, without case or accents, and numbers by their value. What stands before a comma counts first."""
    letters = unicodedata.normalize("NFKD", _ARTICLE.sub("", heading).casefold())
    parts = _SILENT.sub("", letters).translate(_PLAIN_LETTERS).replace("(", ",").split(",")
    filed = (" ".join(word.zfill(_DIGITS) if word.isdigit() else word for word in _WORDS.findall(p)) for p in parts)
    return "\t".join(filter(None, filed))


def first_word(key: str) -> str:
    return "".join(key.split(maxsplit=1)[:1])


@functools.lru_cache(1024)
def letter_heading(first: str) -> str:
    """For the first character of a filing key. A script without capitals, such as Chinese, has one heading."""
    if not first.isalpha():
        return "0–9" if first == "0" else "#"
    return first.upper() if first.upper() != first else unicodedata.name(first, "Other").split()[0]


def _inverted(name: str, variants: Collection[str], flags: dict[str, int]) -> str:
    bare = without_qualifier(name)
    words, suffix = bare.split(), ""
    if len(words) > 2 and (flags.get(words[-1], 0) & GENERATION or _ROMAN.fullmatch(words[-1])):
        suffix = f", {words.pop()}"
        words[-1] = words[-1].removesuffix(",")
    if len(words) < 2 or "," in "".join(words):
        return name
    known = [flags.get(word, 0) for word in words]
    first = next((place for place, each in enumerate(known[:-1]) if not each & _TITLE), len(words) - 1)
    # `Henry VIII`, `Joan of Arc` and `Ysolde B.` have no surname, but the `Duke of York` is filed under York.
    is_numeral_or_initial = _ROMAN.fullmatch(words[-1]) or len(words[-1].rstrip(".")) < 2
    if is_numeral_or_initial or any(word in _NO_SURNAME for word in words[first + 1 :]):
        return name
    start = len(words) - 1
    while start > first + 1 and known[start - 1] & FUNCTION_WORD and words[start - 1][1:].islower():
        if words[start - 1].islower():  # `Van Buren`, but `Beethoven, Ludwig van`
            break
        start -= 1
    start -= start > first + 1 and words[start - 1] in _SAINT
    # A double surname shows when the text uses it alone.
    for place in range(start - 1, first, -1):
        is_name = words[place][0].isupper() and not words[place].endswith(".") and not known[place] & GIVEN_NAME
        if is_name and " ".join(words[place:]) in variants:
            start = place
    return f"{' '.join(words[start:])}, {' '.join(words[:start])}{suffix}{name[len(bare) :]}"
