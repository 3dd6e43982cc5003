"""Each entity's own names and plain facts, and an index from the parts of those names to their bearers."""

from typing import NamedTuple

import numpy as np

from homonym.kb.codes import without_wordlike_codes
from homonym.kb.entities import Entities, describe_entities
from homonym.kb.plain_names import NAME_END
from homonym.kb.shards import ARTICLE, LISTED
from homonym.kernels.compiled import Bools, Longs, kernel
from homonym.names.lexicon import EVERYDAY
from homonym.names.parsing import CORE, parse_names
from homonym.names.parts import WHOLE_WORD, list_parts
from homonym.names.words import CAPITAL, CASELESS, DIGITS, Names
from homonym.records import Entity
from homonym.storage.tables import Ragged, Table, distinct, from_strings, group_sums, owners, ranks
from homonym.text.degrees import position_of
from homonym.text.kinds import PERSON, kind_of
from homonym.text.years import NO_YEAR, life_in_heading, year_of

ENTITY_BITS = 31  # a row of the index is a part's key above an entity
IN_LOWER_CASE = 0x5BD1E995  # changes the key of a word, for the names that write it in lower case

_MOST_NAMES, _LONGEST_NAME = 64, 300
_MOST_COMPARED = 200  # bearers of the rarer of two parts


class Parsed(NamedTuple):
    names: Names
    groups: Longs  # bounds on each entity's names


def describe_names(entities: Entities, rows: Longs) -> Table:
    """The entities' rows of the table `names`, and their run for the index."""
    records, flags = describe_entities(entities, rows), entities.flags[rows]
    lives = np.array([_life(record) for record in records], np.int16).reshape(-1, 2)
    kinds = np.array([kind_of(record.get("type")) for record in records], np.uint8)
    names = {
        "text": from_strings(map(_names, map(without_wordlike_codes, records), flags.tolist())),
        "kind": kinds | np.uint8(PERSON) * ((kinds == 0) & (lives[:, 0] != NO_YEAR)),
        "life": lives,
        "position": np.array(
            [position_of(record.get("lat"), record.get("lon")) for record in records], np.float32
        ).reshape(-1, 2),
    }
    parsed = parse_entities(names)
    parts = list_parts(parsed.names, asking=False)
    entity = owners(parsed.groups)[parts.name]
    lower = np.flatnonzero(parts.kind == WHOLE_WORD)
    lower = lower[_may_be_in_lower_case(parsed.names)[parts.word[lower]]]
    key, entity = np.append(parts.key, parts.key[lower] ^ IN_LOWER_CASE), np.append(entity, entity[lower])
    # An id that is only cited, or the title of a missing page, is found by its aliases alone.
    filed = flags[entity] & (LISTED | ARTICLE) != 0
    return {"names": names, "parts": {"key": distinct(key[filed] << ENTITY_BITS | rows[entity[filed]])}}


def parse_entities(table: Table) -> Parsed:
    """From rows of the table `names`."""
    text: Ragged = table["text"]
    decoded = text.values.tobytes().decode("utf-8", "replace").encode("utf-32-le")
    characters = np.frombuffer(bytearray(decoded), np.uint32)
    ends = np.flatnonzero(characters == ord(NAME_END))
    groups = np.searchsorted(np.flatnonzero(text.values == ord(NAME_END)), text.bounds)
    starts = np.append(0, ends + 1)[:-1]
    return Parsed(parse_names(characters, starts, ends, table["kind"][owners(groups)]), groups)


def bearers_of(index: Longs, keys: Longs) -> tuple[Longs, Longs]:
    """Where each key's rows of the index start and stop."""
    order, found = np.argsort(keys), np.empty((2, len(keys)), np.int64)
    low = keys[order] << ENTITY_BITS  # searches in order share their first steps
    found[:, order] = np.searchsorted(index, low), np.searchsorted(index, low | (1 << ENTITY_BITS) - 1, side="right")
    return found[0], found[1]


def have_common_bearer(index: Longs, one: Longs, other: Longs) -> Bools:
    """For pairs of keys. Of two very common parts, it may be missed."""
    found = np.zeros(len(one), bool)
    _intersect(index, *bearers_of(index, one), *bearers_of(index, other), found)
    return found


@kernel
def _intersect(index: Longs, start: Longs, stop: Longs, other_start: Longs, other_stop: Longs, found: Bools) -> None:
    mask = (1 << ENTITY_BITS) - 1
    for pair in range(len(found)):
        first, last, low, end = start[pair], stop[pair], other_start[pair], other_stop[pair]
        if last - first > end - low:
            first, last, low, end = low, end, first, last
        for row in range(first, min(last, first + _MOST_COMPARED)):
            high = end - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if index[middle] & mask < index[row] & mask else (low, middle)
            if index[low] & mask == index[row] & mask:
                found[pair] = True
                break


def _may_be_in_lower_case(names: Names) -> Bools:
    """For each word. In `Type 2 diabetes`, the capital only opens the name."""
    flags, name = names.words["flags"], owners(names.bounds)
    lower = flags & (CAPITAL | CASELESS | DIGITS) == 0
    in_sentence_case = group_sums(lower & (names.words["role"] == CORE), names.bounds) > 0
    return lower | (in_sentence_case[name] & (ranks(names.bounds) == 0) & (flags & EVERYDAY != 0))  # type: ignore[no-any-return]


def _names(record: Entity, flags: int) -> str:
    name = record["name"] if flags & LISTED else record["name"].replace("_", " ")
    names = (name, *(record.get("aliases") or ()))[:_MOST_NAMES]
    return "".join([each[:_LONGEST_NAME].replace(NAME_END, " ") + NAME_END for each in names])


def _life(record: Entity) -> tuple[int, int]:
    if "born" in record or "died" in record:
        life = year_of(record.get("born")), year_of(record.get("died"))
        if life != (NO_YEAR, NO_YEAR):
            return life
    # Dates in the name of a war or a book are not a life.
    return life_in_heading(record["name"]) if kind_of(record.get("type")) in (0, PERSON) else (NO_YEAR, NO_YEAR)
