"""A trained knowledge base and the entities added to it since, looked up as one."""

from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import Aliases, all_links, sense_weights
from homonym.kb.collection import NO_COLLECTION, Collection
from homonym.kb.entities import describe_entities
from homonym.kb.index import decode_counts
from homonym.kb.knowledge import Knowledge
from homonym.kb.names import ENTITY_BITS, Parsed, bearers_of, have_common_bearer, parse_entities
from homonym.kb.plain_names import with_ids
from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Bytes, Doubles, Floats, Longs
from homonym.linking.memo import Memo
from homonym.linking.parsed import ParsedEntities
from homonym.names.lexicon import FREQUENCY_SHIFT, MOST_FREQUENT
from homonym.names.parts import WHOLE_WORD, list_parts
from homonym.names.words import Names
from homonym.records import Entity
from homonym.storage.tables import (
    Ragged,
    Table,
    concatenate,
    group_rows,
    look_up,
    owners,
    positions,
    ranks,
    select,
    take,
    to_strings,
)

LIKELY_SENSES = 3
_ADDED_SHARE = 0.3  # an added entity has no links, yet must stand a chance beside a famous namesake


class Edits(NamedTuple):
    """What became of trained entities, sorted by `entity`."""

    entity: Longs
    successor: Longs  # NIL if removed
    renamed: Bytes  # whether its listed names were replaced


NO_EDITS = Edits(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.uint8))


class Senses(NamedTuple):
    """The senses of several aliases, in no particular order."""

    query: Longs
    entity: Longs
    rank: Longs  # among the senses of a trained alias; -1 for an added one
    counts: Floats
    origin: Bytes
    weight: Floats  # proportional to the prior


class Lexicon:
    """Added entities are numbered after the trained ones."""

    def __init__(self, trained: Knowledge, added: Knowledge | None = None, edits: Edits = NO_EDITS) -> None:
        self.trained, self.edits = trained, edits
        self.layers = [trained] if added is None else [trained, added]
        self.first_added = len(trained.entities.key)
        self.size = sum(len(layer.entities.key) for layer in self.layers)
        self.has_names = "names" in trained  # a model of format 1 has not
        self.has_encoder = "meaning" in trained
        self.collection = Collection(**trained["collection"]) if "collection" in trained else NO_COLLECTION
        self._parsed = ParsedEntities(self.size)
        self.found_bearers, self.found_spellings = Memo(), [Memo() for _ in self.layers]

    def find(self, keys: Longs) -> Longs:
        """The entity that each id's key stands for today, or a negative number."""
        entity = self._follow_edits(self.trained.ids.find(keys))
        for layer in self.layers[1:]:
            moved = look_up(layer["moved"]["key"], keys)
            entity[moved >= 0] = layer["moved"]["entity"][moved[moved >= 0]]
        return entity

    def was_removed(self, keys: Longs) -> Bools:
        known = self.trained.ids.find(keys) >= 0
        for layer in self.layers[1:]:
            known |= look_up(layer["moved"]["key"], keys) >= 0
        return known & (self.find(keys) < 0)

    def ids(self, entities: Longs) -> list[str]:
        return to_strings(self.columns(entities, {"entities": ["id"]})["id"])

    def describe(self, entity: int) -> Entity:
        layer = int(entity >= self.first_added)
        return describe_entities(self.layers[layer].entities, [entity - layer * self.first_added])[0]

    def columns(self, entities: Longs, columns: dict[str, list[str]]) -> Table:
        """The named columns of the named tables, for sorted entities."""
        parts = np.split(entities, [np.searchsorted(entities, self.first_added)])
        tables = [
            {name: take(layer[table][name], rows - first) for table, names in columns.items() for name in names}
            for layer, rows, first in zip(self.layers, parts, (0, self.first_added), strict=False)
        ]
        return tables[0] if len(tables) == 1 else concatenate(tables)

    def parsed(self, entities: Longs) -> tuple[Parsed, Longs]:
        """Names with weighed words, and each entity's group among them."""
        return self._parsed.of(entities, self._parse)

    def _parse(self, entities: Longs) -> Parsed:
        parsed = parse_entities(self.names(entities))
        self.weigh(parsed.names)
        return parsed

    def names(self, entities: Longs) -> Table:
        """The `text` and `kind` of sorted entities. Each also has the names of those that were merged into it."""
        table, survivor = self._own_names(entities), look_up(entities, self.edits.successor)
        if len(merged := np.flatnonzero((survivor >= 0) & (self.edits.renamed == 0))):
            owner = np.append(np.arange(len(entities)), survivor[merged])
            texts = concatenate([table["text"], self._own_names(self.edits.entity[merged])["text"]])
            bounds, letters = take(texts, np.argsort(owner, kind="stable"))
            table["text"] = Ragged(bounds[group_rows(owner, len(entities))], letters)
        return table

    def count_bearers(self, keys: Longs) -> Longs:
        """How many entities have a name with each part."""
        found = [bearers_of(layer.parts, keys) for layer in self.layers]
        return np.sum([stop - start for start, stop in found], axis=0)  # type: ignore[no-any-return]

    def weigh(self, names: Names) -> Longs:
        """A word says less the more entities bear it, and the commoner it is. Returns the bearers of each."""
        parts, bearers = list_parts(names, asking=False), np.zeros(len(names.words), np.int64)
        own = parts.kind == WHOLE_WORD
        keys, key = np.unique(parts.key[own], return_inverse=True)
        bearers[parts.word[own]] = self.count_bearers(keys)[key]
        frequency = names.words["flags"] >> FREQUENCY_SHIFT & MOST_FREQUENT
        names.words["weight"] = (1 - 0.03 * frequency) / (1 + 0.2 * np.log1p(bearers))
        return bearers

    def have_common_bearer(self, one: Longs, other: Longs) -> Bools:
        """Whether some entity's names have both parts."""
        return np.any([have_common_bearer(layer.parts, one, other) for layer in self.layers], axis=0)  # type: ignore[no-any-return]

    def bearers(self, keys: Longs) -> tuple[Longs, Longs]:
        """Pairs of a key's place and an entity that has a name with that part."""
        asking, entities = [], []
        for number, layer in enumerate(self.layers):
            start, stop = bearers_of(layer.parts, keys)
            entity = layer.parts[positions(start, stop)] & (1 << ENTITY_BITS) - 1
            if len(entity) and entity.max() >= len(layer.entities.key):
                raise IndexError("a name belongs to an entity that does not exist")
            entity = entity + self.first_added if number else self._follow_edits(entity)
            asking.append(np.repeat(np.arange(len(keys)), stop - start)[entity != NIL])
            entities.append(entity[entity != NIL])
        return np.concatenate(asking), np.concatenate(entities)

    def aliases(self, keys: Longs) -> list[Longs]:
        """For each layer, the alias with each key, or -1."""
        return [look_up(layer.aliases.index.keys, keys) for layer in self.layers]

    def senses(self, aliases: list[Longs], most: int | None = None) -> Senses:
        """The senses of an alias in each layer."""
        trained = self.senses_in(0, aliases[0], most)
        if len(self.layers) == 1:
            return trained
        added = self.senses_in(1, aliases[1], most)
        rivals = np.bincount(trained.query, trained.weight, len(aliases[0]))[added.query]
        added = added._replace(weight=np.maximum(added.weight, _ADDED_SHARE * rivals).astype(np.float32))
        return Senses(**concatenate([trained._asdict(), added._asdict()]))

    def senses_in(self, layer: int, aliases: Longs, most: int | None = None) -> Senses:
        table, known = self.layers[layer].aliases, np.flatnonzero(aliases >= 0)
        bounds, rows = select(table.senses, aliases[known], len(table.entity), most)
        entity = table.entity[rows].astype(np.int64)
        if len(entity) and not 0 <= entity.min() <= entity.max() < len(self.layers[layer].entities.key):
            raise IndexError("an alias names an entity that does not exist")
        counts, origin = decode_counts(take(table.counts, rows)), table.origin[rows]
        senses = Senses(
            query=known[owners(bounds)],
            entity=entity + layer * self.first_added,
            rank=np.full(len(rows), -1) if layer else ranks(bounds),
            counts=counts,
            origin=origin,
            weight=np.maximum(sense_weights(all_links(counts), origin), 0.01),
        )
        if layer or not len(self.edits.entity):
            return senses
        edit, successor = look_up(self.edits.entity, entity), self._follow_edits(entity)
        outdated = (edit >= 0) & (self.edits.renamed[edit] != 0) & (senses.counts.sum(axis=1) == 0)
        kept = (successor != NIL) & ~outdated
        return Senses(*(column[kept] for column in senses._replace(entity=successor)))

    def likely_senses(self, layer: int, aliases: Longs) -> tuple[Senses, Doubles]:
        """The first few senses of aliases that are like a mention, with NIL, and each one's share of its alias."""
        senses = _with_nil(self.senses_in(layer, aliases, LIKELY_SENSES), self.layers[layer].aliases, aliases)
        return senses, senses.weight / np.bincount(senses.query, senses.weight, len(aliases))[senses.query]

    def _own_names(self, entities: Longs) -> Table:
        table = self.columns(entities, {"names": ["text", "kind"]})
        if len(unnamed := np.flatnonzero(np.diff(table["text"].bounds) == 0)):
            ids = self.columns(entities[unnamed], {"entities": ["id"]})["id"]
            table["text"] = with_ids(table["text"], unnamed, ids)
        return table

    def _follow_edits(self, entity: Longs) -> Longs:
        edit = look_up(self.edits.entity, entity)
        return np.where(edit >= 0, self.edits.successor[edit], entity) if len(self.edits.entity) else entity


def _with_nil(senses: Senses, aliases: Aliases, alias: Longs) -> Senses:
    """A name like one that annotators marked NIL is likely to be NIL too."""
    known = np.flatnonzero(alias >= 0)
    known = known[aliases.nil[alias[known]] > 0]
    count, weight = len(known), decode_counts(aliases.nil[alias[known]])
    nil = Senses(
        known, np.full(count, NIL), np.full(count, -1), np.zeros((count, 4), "f4"), np.zeros(count, "u1"), weight
    )
    return Senses(**concatenate([senses._asdict(), nil._asdict()]))
