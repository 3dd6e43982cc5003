"""What the free text of a `type` says: a person, a place, an organisation, something else, or no name at all."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from homonym.kernels.compiled import Bytes
from homonym.records import Mention

PERSON, PLACE, ORGANIZATION, OTHER, NO_NAME = (1 << bit for bit in range(5))

_SPELLINGS = {
    PERSON: "per pers person persname persons people human individual personne persona personen persoon osoba",
    PLACE: """loc location place placename places gpe geo geographic geographical fac facility city town village county
        country state province region continent settlement municipality river lake mountain island street building ort
        stadt lieu ville lugar luogo plaats miejsce""",
    ORGANIZATION: """org orgname organization organisation organizations organisations company corporation corporate
        business firm institution agency party university team körperschaft unternehmen entreprise organización
        organizzazione organisatie""",
    OTHER: "work werk book film product prod pro event evt law language",
    NO_NAME: "ordinal cardinal date time percent money quantity",
}
# The commonest classes of Wikidata, which a wiki's entities have as their types.
_CLASSES = {
    PERSON: "q5",
    PLACE: """q515 q532 q3957 q5084 q5119 q15284 q486972 q1549591 q1093829 q498162 q262166 q484170 q747074 q2074737
        q3558970 q6256 q3624078 q35657 q82794 q5107 q4022 q8502 q23397 q23442 q41176 q79007""",
    ORGANIZATION: """q43229 q4830453 q783794 q6881511 q891723 q163740 q327333 q3918 q7278 q476028 q847017 q12973014
        q215380""",
    OTHER: "q571 q7725634 q11424 q5398426 q482994 q7366 q7889 q34770",
}
_KINDS = {word: kind for table in (_SPELLINGS, _CLASSES) for kind, words in table.items() for word in words.split()}
_CLASS = re.compile(r"\bq\d+\b")
# The last word of each phrase says what a thing is: a `country singer` is no place, nor is a `head of state`.
_HEAD = re.compile(r"([^\W_]+)(?: (?:name|entity|area))?(?: (?:of|in|for) [\w ]*|(?![^\W_]| [^\W_]))")


def kind_of(type_: object) -> int:
    """A bit for each kind that the type names, or 0."""
    if isinstance(type_, list):
        type_ = " ".join(map(str, type_))
    return _kind_of(type_[:200]) if isinstance(type_, str) else 0


def kinds_of(mentions: Sequence[Mention]) -> Bytes:
    """A type that an earlier run took from the entity would give the answer away, in training too."""
    kinds = [kind_of(m["type"]) if "type" in m and m["type"] != m.get("entity_type") else 0 for m in mentions]
    return np.array(kinds, np.uint8)


@functools.lru_cache(4096)
def _kind_of(type_: str) -> int:
    type_ = type_.casefold()
    kinds = sum({_KINDS.get(word, 0) for word in _HEAD.findall(type_) + _CLASS.findall(type_)})
    return kinds if kinds == NO_NAME else kinds & ~NO_NAME
