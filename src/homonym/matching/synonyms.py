"""Rows that no spelling settles, in a model with an encoder: the linker's ranker judges their synonyms."""

from collections.abc import Callable, Sequence

import numpy as np

from homonym.kernels.compiled import Doubles, Longs
from homonym.linking.candidates.rows import row_keys
from homonym.linking.candidates.synonyms import find_synonyms, may_have_synonyms
from homonym.linking.lexicon import Lexicon
from homonym.linking.linker import OUTCOMES, Linked, Request
from homonym.names.lexicon import EVERYDAY
from homonym.names.parsing import parse_strings
from homonym.records import Document
from homonym.storage.tables import group_sums

Link = Callable[[Sequence[Document], Request], Linked]


def judge_synonyms(lexicon: Lexicon, link: Link, names: Sequence[str], rows: Longs) -> tuple[Longs, Longs, Doubles]:
    """For some of the `rows`, entities and their log odds against none."""
    parsed = parse_strings([names[row] for row in rows.tolist()])
    # A table's capitals need not mark a proper name.
    is_plain, wanted = group_sums(parsed.words["flags"] & EVERYDAY == 0, parsed.bounds) == 0, may_have_synonyms(parsed)
    rows = rows[wanted]
    asked = [names[row].lower() if plain else names[row] for row, plain in zip(rows, is_plain[wanted], strict=True)]
    if not asked:
        return rows, rows, np.zeros(0)
    documents = [{"text": name, "mentions": [{"start": 0, "end": len(name)}]} for name in asked]
    outcomes = [each["mentions"][0][OUTCOMES] for each in link(documents, Request(outcomes=True)).documents]
    row = np.repeat(rows, [len(each[0]) for each in outcomes])
    entity, probability = (np.concatenate([each[column] for each in outcomes]) for column in (0, 1))
    odds = np.log((probability + 1e-9) / (np.bincount(row, probability * (entity < 0))[row] + 1e-3))
    # The ranker also takes a part of a name for the whole, as running text does and a table does not.
    synonyms = find_synonyms(lexicon, asked, np.array([name.split()[-1].istitle() for name in asked]), rows)
    kept = np.isin(row_keys(row, entity), row_keys(synonyms.owner, synonyms.entity)[synonyms.ranked])
    return row[kept], entity[kept], odds[kept]
