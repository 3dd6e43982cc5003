"""What a wiki's language says of letters: their capitals, which of them trail a link, and which make up words."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np

from homonym.formats.mediawiki import names
from homonym.formats.mediawiki.site import Site
from homonym.kernels.compiled import Bytes, helper

_IN_WORDS, _TRAILS, _MARK, _VIRAMA, _CONSONANT = (1 << bit for bit in range(5))

_KNOWN = 0x2010  # the scripts above have no trails, and all but Hangul have no spaces
_HANGUL, _HANGUL_END = 0xAC00, 0xD7A4
_WITHOUT_SPACES = (range(0xE00, 0x10A0), range(0x1780, 0x1800))  # Thai to Myanmar, and Khmer
_WITHOUT_CASE = range(0x590, 0xE00)  # Hebrew to Sinhala
_VIRAMAS = "\u094d\u09cd\u0a4d\u0acd\u0b4d\u0c4d\u0ccd\u0d4d\u1039\u17d2\u200d"  # what joins two consonants
_TRAILING_VOWELS = "\u0e30\u0e32\u0e33\u0e45\u0eb0\u0eb2\u0eb3"  # of Thai and Lao, which Unicode counts as letters
_NON_JOINER, _JOINER = 0x200C, 0x200D


class Letters(NamedTuple):
    """Tables by code point."""

    classes: Bytes
    capitals: Bytes  # of a to z, as a title's first letter; 0 where that is not ASCII


@functools.lru_cache(maxsize=8)
def letters_of(site: Site) -> Letters:
    """MediaWiki lists the letters that trail a link for each language. Here a language has all those of its script."""
    classes = np.zeros(_KNOWN, np.uint8)
    for code in range(_KNOWN):
        letter = chr(code)
        is_mark = unicodedata.category(letter)[0] == "M" or code == _JOINER or letter in _TRAILING_VOWELS
        trails = letter.islower() and site.language not in names.WITHOUT_TRAILS
        if (code in _WITHOUT_CASE and letter.isalpha()) or code == _NON_JOINER:
            trails = site.language not in names.WITHOUT_TRAILS and site.language not in names.WITHOUT_OWN_TRAILS
        in_words = (letter.isalnum() or is_mark) and not any(code in script for script in _WITHOUT_SPACES)
        classes[code] = _IN_WORDS * in_words | _TRAILS * trails | _MARK * is_mark | _VIRAMA * (letter in _VIRAMAS)
        classes[code] |= _CONSONANT * (code >= 0x900 and unicodedata.category(letter) == "Lo")
    firsts = (site.normalise(chr(code)) if chr(code).islower() else "" for code in range(128))
    return Letters(classes, np.array([ord(first) if first and first.isascii() else 0 for first in firsts], np.uint8))


@helper
def character_at(text: Bytes, position: int) -> tuple[int, int]:
    """The code point that starts there in UTF-8, and where it ends."""
    character = int(np.int64(text[position]))
    extra = (character >= 0xC0) + (character >= 0xE0) + (character >= 0xF0)
    if extra:
        character &= 0x3F >> extra
    for index in range(1, extra + 1):
        character = character << 6 | int(np.int64(text[position + index])) & 0x3F
    return character, position + 1 + extra


@helper
def _class_of(letters: Letters, character: int) -> int:
    if character < _KNOWN:
        return int(np.int64(letters.classes[character]))
    return _IN_WORDS if _HANGUL <= character < _HANGUL_END else 0


@helper
def _last_class(letters: Letters, shown: Bytes, size: int) -> int:
    size -= 1
    while shown[size] & 0xC0 == 0x80:
        size -= 1
    return _class_of(letters, character_at(shown, size)[0])


@helper
def parts_words(letters: Letters, shown: Bytes, size: int, following: int) -> bool:
    """Whether only a space keeps the text so far and the character that follows from being one word."""
    after = _class_of(letters, following)
    return after & (_IN_WORDS | _MARK) == _IN_WORDS and _last_class(letters, shown, size) & _IN_WORDS != 0


@helper
def trail_end(letters: Letters, shown: Bytes, size: int, text: Bytes, position: int, stop: int) -> int:
    """The end of what joins the link that was shown last, as in [[ferry]]boats. A syllable is always finished."""
    before = _last_class(letters, shown, size)
    while position < stop:
        character, end = character_at(text, position)
        own = _class_of(letters, character)
        if not own & (_TRAILS | _MARK) and not (before & _VIRAMA and own & _CONSONANT):
            break
        position, before = end, own
    return position
