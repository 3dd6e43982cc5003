"""Names as strings: the forms that a heading is written in, and the spelling that near matches are measured on."""

import re

import numpy as np

from homonym.kernels.compiled import UInts, kernel
from homonym.storage.tables import Ragged
from homonym.text.characters import ACCENT, CODE_POINT, INVISIBLE, CharacterTable, character_table, describe
from homonym.text.tokens import PUNCTUATION, Tokens

WORD_BREAK = 32
_LONGEST_SPELLING = 120

_QUALIFIER = re.compile(r"(?<=\S)\s?[(（][^()（）]*[)）]$")
_LIFE_DATES = re.compile(r",\s?(?:\w{1,4}\.\s?)?\d{3,4}\??\s?[-–]\s?(?:\d{3,4}\??)?\.?$")
# Only forms that nothing but a firm ends in. The word lists have many more, such as `as` and `Teo`.
_LEGAL_FORM = re.compile(
    r"(?<!^The)(?:,? (?:& |and )?(?:Inc|INC|Incorporated|Corp|Corporation|Cos?|Company|Ltd|LTD|Limited|Group|Holdings?"
    r"|LLC|LLP|L\.P|plc|Plc|PLC|Pty|GmbH|AG|KG|SE|S\.?A|N\.?V|B\.?V|AB|A/S|ASA|Oyj?|S\.?p\.?A|S\.r\.l|SARL|Ltda)"
    r"\.?){1,3}$"
)


def without_qualifier(name: str) -> str:
    """`Vellin` for `Vellin (band)`, and `Brack, Ysolde` for `Brack, Ysolde, 1890-1950`."""
    if name.endswith((")", "）")):
        name = _QUALIFIER.sub("", name)
    return _LIFE_DATES.sub("", name) if "," in name else name


def without_legal_form(name: str) -> str:
    """`Kestrel Works` for `Kestrel Works, Inc.`"""
    return _LEGAL_FORM.sub("", name) if " " in name else name


def uninverted(name: str) -> str:
    """`Ysolde Brack` for the heading `Brack, Ysolde`."""
    return " ".join(reversed(name.split(", ")))


def spell(characters: UInts, tokens: Tokens) -> Ragged:
    """Each name's words in lower case without accents, each followed by a WORD_BREAK, as 16-bit codes."""
    count = len(tokens.bounds) - 1
    most = min(18 * int((tokens.end - tokens.start + 1).sum()), count * (_LONGEST_SPELLING + 1))
    spelled = Ragged(np.zeros(count + 1, np.int64), np.empty(most, np.uint16))
    _spell(character_table(), characters, tokens, spelled)
    return Ragged(spelled.bounds, spelled.values[: spelled.bounds[-1]])


@kernel
def _spell(table: CharacterTable, characters: UInts, tokens: Tokens, spelled: Ragged) -> None:
    count = 0
    for name in range(len(tokens.bounds) - 1):
        limit = count + _LONGEST_SPELLING
        for token in range(tokens.bounds[name], tokens.bounds[name + 1]):
            if tokens.shape[token] == PUNCTUATION:
                continue
            start = count
            for position in range(tokens.start[token], tokens.end[token]):
                kind, low, high = describe(table, characters[position])
                for place in range(low, max(high, low + 1)):
                    code = np.int64(table.folded[place] if low < high else characters[position])
                    if kind != INVISIBLE and not code & ACCENT and code != WORD_BREAK and count < limit:
                        code &= CODE_POINT
                        spelled.values[count] = code if code <= 0xFFFF else code & 0x7FFF | 0x8000
                        count += 1
            if count > start:
                spelled.values[count] = WORD_BREAK
                count += 1
        spelled.bounds[name + 1] = count
