"""Tell dates and numbers from names."""

import functools
import re

import numpy as np

from homonym.kernels.compiled import Bools, Longs, UInts
from homonym.storage.tables import look_up
from homonym.text.tokens import Tokens, pack, tokenize

_DIGIT = re.compile(r"\d")
_PIECE = re.compile(r"\d+(?:st|nd|rd|th|s|er|e|º)?(?![a-z])|\d+|[年月日号世纪紀代년월일]|[^\W\d_]+")

# These are dates or numbers even by themselves.
_ENGLISH = """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday ii iii iv vii viii ix"""
# These are dates only beside a number: `Mars` is a planet.
_OTHER = """jan feb mar apr jun jul aug sep sept oct nov dec bc bce ad ce century centuries millennium the of
    januar februar märz mai juni juli oktober dezember jahrhundert januari februari maart mei augustus mars maj augusti
    janvier février avril juin juillet août septembre octobre novembre décembre siècle
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre de siglo
    gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre secolo
    janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
    января февраля марта апреля мая июня июля августа сентября октября ноября декабря год года году век века
    年 月 日 号 世 纪 紀 代 년 월 일"""
_ALONE = frozenset(_ENGLISH.split())
_WITH_A_NUMBER = _ALONE | frozenset(_OTHER.split())


def may_start_a_date(characters: UInts, tokens: Tokens, first: Longs) -> Bools:
    """A quick test that rules most names out: it is false for a word in plain letters that no date has."""
    letter = characters[tokens.start[first]] | 32
    return (letter < ord("a")) | (letter > ord("z")) | (look_up(_date_words(), tokens.word[first]) >= 0)


@functools.cache
def _date_words() -> Longs:
    return np.sort(tokenize(pack(list(_WITH_A_NUMBER))).word)


def is_date_or_number(name: str) -> bool:
    name = name.lower()
    if not _DIGIT.search(name):
        return name in _ALONE
    return all(piece[0].isdigit() or piece in _WITH_A_NUMBER for piece in _PIECE.findall(name))
