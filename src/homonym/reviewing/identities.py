"""Entities and clusters under one numbering, and what a mention of each says of it."""

import hashlib
import threading
from collections.abc import Sequence

import numpy as np

from homonym.kernels.compiled import Longs
from homonym.linking.descriptions import describe
from homonym.linking.lexicon import Lexicon
from homonym.records import Mention
from homonym.reviewing.rules import Rules
from homonym.storage.tables import distinct
from homonym.text.tokens import hash_strings

FOREIGN = 1 << 30  # from here on are the ids that the KB lacks: clusters, and entities that only a decision knows


def cluster_id(seed: str) -> str:
    return f"new:{int.from_bytes(hashlib.blake2b(seed.encode(errors='replace'), digest_size=8).digest()) >> 1:016x}"


class Identities:
    def __init__(self, lexicon: Lexicon | None) -> None:
        self.lexicon = lexicon
        self._numbers: dict[str, int] = {}
        self.foreign: list[str] = []
        self._described: dict[int, Mention] = {}
        self._lock = threading.Lock()

    def numbers(self, ids: Sequence[str]) -> Longs:
        with self._lock:
            if new := [id_ for id_ in dict.fromkeys(ids) if id_ not in self._numbers]:
                found = self.lexicon.find(hash_strings(new)).tolist() if self.lexicon else [-1] * len(new)
                for id_, entity in zip(new, found, strict=True):
                    self._numbers[id_] = entity if entity >= 0 else FOREIGN + len(self.foreign)
                    self.foreign += [id_] * (entity < 0)
        return np.array([self._numbers[id_] for id_ in ids], np.int64)

    def number(self, id_: str) -> int:
        return self._numbers[id_] if id_ in self._numbers else int(self.numbers([id_])[0])

    def id_of(self, number: int) -> str:
        return self.foreign[number - FOREIGN] if number >= FOREIGN else str(self._keys(number)["entity"])

    def look_up(self, numbers: Longs) -> None:
        """Describing many at once is faster."""
        if self.lexicon is not None:
            listed = distinct(numbers[(numbers >= 0) & (numbers < self.lexicon.size)]).tolist()
            if new := [number for number in listed if number not in self._described]:
                self._described.update(describe(self.lexicon, np.array(new)))

    def is_cluster(self, number: int, rules: Rules) -> bool:
        """A cluster that was added to the model since is an entity."""
        return number >= FOREIGN and ((id_ := self.id_of(number)) in rules.clusters or id_.startswith("new:"))

    def keys(self, number: int, rules: Rules) -> Mention:
        id_ = self.id_of(number)
        if self.is_cluster(number, rules):
            return described_as({"entity": None, "cluster": id_}, rules)
        return described_as({"entity": id_} if number >= FOREIGN else self._keys(number), rules)

    def _keys(self, number: int) -> Mention:
        if number not in self._described:
            self.look_up(np.array([number]))
        return self._described[number]


def described_as(keys: Mention, rules: Rules) -> Mention:
    """With the name and type that decisions gave."""
    said, keys = rules.descriptions.get(keys["entity"] or keys["cluster"], {}), dict(keys)
    if "label" in said:
        keys["entity_name"] = said["label"]
    if "type" in said:
        keys["type"] = keys["entity_type"] = said["type"]
    if "entity_fields" in keys:
        keys["entity_fields"] = keys["entity_fields"].copy()
    return keys
