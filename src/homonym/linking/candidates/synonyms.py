"""Candidates by meaning: the senses of the aliases that the encoder puts nearest to a mention."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import all_links
from homonym.kb.meaning import as_text
from homonym.kernels.compiled import Bools, Doubles, Floats, Longs
from homonym.linking.lexicon import Lexicon
from homonym.names.parsing import PERSONAL
from homonym.names.words import ALL_CAPITALS, CASELESS, DIGITS, Names
from homonym.storage.tables import group_rows, group_sums, look_up, owners, ranks, select, take
from homonym.text.names import spell
from homonym.text.tokens import pack, tokenize

_NEAREST = 32  # aliases for a name
_UNRELATED = 0.3  # a cosine
_MOST_CANDIDATES, _MARGIN = 8, 0.2
_CODE = re.compile(r"\d+|\b(?:[ivx]+|[a-rt-z])\b")  # a lone `s` is a possessive
_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii"
_ROMAN = {numeral: str(value) for value, numeral in enumerate(_NUMERALS.split(), 1)}
_STEM = 4  # letters


class _Query(NamedTuple):
    spelled: str
    is_proper: bool


class Synonyms(NamedTuple):
    """By owner, the nearest first."""

    owner: Longs
    entity: Longs
    cosine: Floats
    prior: Doubles  # the entity's share of the alias's uses
    links: Floats
    origin: Longs
    ranked: Bools  # whether it is a candidate


def may_have_synonyms(names: Names) -> Bools:
    """An encoder knows no more of a person's name, or of a code, than its spelling."""
    is_word = (names.words["flags"] & DIGITS == 0) & (
        (names.words["length"] > 2) | (names.words["flags"] & CASELESS != 0)
    )
    return (names.traits & PERSONAL == 0) & (group_sums(is_word, names.bounds) > 0)  # type: ignore[no-any-return]


def is_symbol(names: Names) -> Bools:
    """One word in capitals."""
    in_capitals = group_sums(names.words["flags"] & ALL_CAPITALS != 0, names.bounds)
    return (np.diff(names.bounds) == 1) & (in_capitals > 0)  # type: ignore[no-any-return]


def find_synonyms(lexicon: Lexicon, names: Sequence[str], is_proper: Bools, owner: Longs) -> Synonyms:
    """`owner` rises, and has a number for each of the `names`."""
    numbers: dict[_Query, int] = {}
    texts = pack(list(names))
    spelled = as_text(spell(texts.characters, tokenize(texts)))
    number = np.array([numbers.setdefault(each, len(numbers)) for each in map(_Query, spelled, is_proper)], np.int64)
    found = [_of_layer(lexicon, layer, list(numbers)) for layer in range(len(lexicon.layers))]
    query, entity, cosine, *rest = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((entity, -cosine, query))
    query, entity, cosine, *rest = (column[order] for column in (query, entity, cosine, *rest))
    bounds = group_rows(query, len(numbers))
    firsts = np.sort(np.unique(query << 32 | entity & 0xFFFFFFFF, return_index=True)[1])
    ranked = np.zeros(len(query), bool)
    ranked[firsts] = ranks(group_rows(query[firsts], len(numbers))) < _MOST_CANDIDATES
    ranked &= (entity >= 0) & (cosine >= cosine[bounds[query]] - _MARGIN)
    asking, rows = select(bounds, number, len(query))
    return Synonyms(owner[owners(asking)], *(column[rows] for column in (entity, cosine, *rest, ranked)))


def _of_layer(
    lexicon: Lexicon, layer: int, queries: list[_Query]
) -> tuple[Longs, Longs, Floats, Doubles, Floats, Longs]:
    knowledge = lexicon.layers[layer]
    nearest = knowledge.meaning.nearest([each.spelled for each in queries], _NEAREST)
    keys, cosine = nearest[0].ravel(), nearest[1].ravel()
    # By key, since a fold of the training data lacks some of the aliases.
    alias = np.where(cosine > _UNRELATED, look_up(knowledge.aliases.index.keys, keys), -1)
    found = np.flatnonzero(alias >= 0)
    pairs = zip((found // _NEAREST).tolist(), as_text(take(knowledge.spelling.aliases, alias[found])), strict=True)
    alias[found[np.array([_are_siblings(queries[number], text) for number, text in pairs], bool)]] = -1
    senses, prior = lexicon.likely_senses(layer, alias)
    origin = senses.origin.astype(np.int64)
    return senses.query // _NEAREST, senses.entity, cosine[senses.query], prior, all_links(senses.counts), origin


def _are_siblings(query: _Query, alias: str) -> bool:
    """To an encoder, `type 1` and `type II` mean nearly the same, and so do `North Korea` and `South Korea`."""
    (codes, stems), (other_codes, other_stems) = _parts(query.spelled), _parts(alias)
    if codes - other_codes and other_codes - codes:
        return True
    return bool(query.is_proper and stems & other_stems and stems - other_stems and other_stems - stems)


@functools.lru_cache(1 << 14)
def _parts(spelled: str) -> tuple[set[str], set[str]]:
    codes = {_ROMAN.get(code, code) for code in _CODE.findall(spelled)}
    return codes, {word[:_STEM] for word in spelled.split() if len(word) > 2}
