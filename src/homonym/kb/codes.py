"""Codes, such as tickers. They are filed among the aliases, so that edits apply to them, but under keys that no
words have: only `linking/codes.py` finds them."""

import functools
from collections.abc import Sequence

import numpy as np

from homonym.kb.aliases import CASES, SYNONYM
from homonym.kernels.compiled import Longs
from homonym.names.lexicon import EVERYDAY, FUNCTION_WORD, word_key, word_lists
from homonym.records import Entity
from homonym.storage.tables import Ragged, Table, bounds_of, concatenate, look_up, take
from homonym.text.tokens import hash_strings

AS_CODE = 0x2C0DE5A1  # changes the key of a string
ANY_CODE = 0x51C0DE5  # the key that only a KB with codes has

UNIQUE, KNOWN_WORD, EVERYDAY_WORD = range(3)


@functools.lru_cache(4096)
def wordlikeness(code: str) -> int:
    """How easily a code may be something else: `AAPL` cannot, `USB` can, and `ALL` mostly is."""
    if len(code) < 3 or not any(map(str.isalpha, code)):
        return EVERYDAY_WORD if len(code) < 8 else UNIQUE
    lists = word_lists()
    key = word_key.py_func(code.lower().encode(errors="replace"))  # type: ignore[attr-defined]
    place = look_up(lists.keys, np.array([key], np.uint32))[0]
    if place < 0:
        return UNIQUE if len(code) > 3 else KNOWN_WORD
    return EVERYDAY_WORD if lists.facts[place] & (EVERYDAY | FUNCTION_WORD) else KNOWN_WORD


def codes_of(entity: Entity) -> list[str]:
    codes = entity.get("codes")
    return [code for code in codes if isinstance(code, str)] if isinstance(codes, list) else []


def without_wordlike_codes(entity: Entity) -> Entity:
    """A code that was also given as an alias stays one only if it is no everyday word."""
    words = {
        code for code in codes_of(entity) if code in entity.get("aliases", ()) and wordlikeness(code) == EVERYDAY_WORD
    }
    return entity | {"aliases": [alias for alias in entity["aliases"] if alias not in words]} if words else entity


def with_codes(run: Table, records: Sequence[Entity], entities: Longs) -> Table:
    """Add the records' codes to a run of senses."""
    codes = [list(dict.fromkeys(codes_of(record))) for record in records]
    if not any(codes):
        return run
    entity = np.repeat(entities, [len(each) for each in codes])
    count = len(entity) + 1
    added = {
        "key": np.append(hash_strings([code for each in codes for code in each]) ^ AS_CODE, ANY_CODE),
        "entity": np.append(entity, entity[0]).astype(np.int32),
        "counts": np.zeros((count, CASES + 1), np.int64),
        "origin": np.full(count, SYNONYM, np.uint8),
        "spelling": Ragged(bounds_of([0] * count), np.zeros(0, np.uint16)),
    }
    senses = concatenate([run["senses"], added])
    return run | {"senses": take(senses, np.lexsort((senses["entity"], senses["key"])))}
