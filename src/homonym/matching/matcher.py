"""From rows to the entities of a knowledge base."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from homonym.kb.aliases import all_links, identify
from homonym.kb.codes import AS_CODE, without_wordlike_codes
from homonym.kb.entities import describe_entities
from homonym.kb.shards import LISTED
from homonym.kernels.compiled import Doubles, Longs
from homonym.linking.lexicon import Lexicon
from homonym.matching.context import Contexts, Trust, context_run, in_all, trust_in
from homonym.matching.names import Block, NameList
from homonym.matching.odds import SAME_NAME
from homonym.matching.synonyms import Link, judge_synonyms
from homonym.records import Entity
from homonym.runtime.progress import Advance
from homonym.storage.tables import distinct, group_bounds, look_up, owners
from homonym.text.kinds import PERSON, kind_of
from homonym.text.tokens import hash_strings, pack, tokenize

_ENTITIES_AT_ONCE = 20_000
_MOST_NAMES = 64
_ALIAS = 0.5  # an entity's main name is a little likelier than another's alias
_HOPELESS = -7.0  # context cannot save a name with lower odds
_SURE = 0.9
_MOST_PRIOR = 1.5  # the log odds that a row is in the list
_TIE = 0.6  # between odds this close, popularity decides
_NOT_CONTEXT = {"id", "name", "aliases", "links", "popularity", "url", "lat", "lon", "same_as"}
_ASIDE = re.compile(r"[(,].*")

# A row's entity, that entity's name, and the probability of this answer.
Answer = tuple[str | None, str | None, float | None]


class Rows(NamedTuple):
    names: Sequence[str]
    columns: Sequence[Sequence[str]]  # the other cells


class _Candidates(NamedTuple):
    row: Longs  # rising
    entity: Longs
    odds: Doubles


class Matcher:
    """Threads may share it, once it has learned from a sample of the table."""

    def __init__(self, lexicon: Lexicon, link: Link, advance: Advance) -> None:
        self._lexicon, self._link, self._fame = lexicon, link, np.zeros(lexicon.size)
        bearers: list[Longs] = []
        contexts: list[Longs] = []
        self._names = NameList(self._blocks(bearers, contexts, advance))
        self._bearer, self._contexts = np.concatenate(bearers), Contexts(contexts, lexicon.size)
        self._is_alias = np.diff(self._bearer, prepend=-1) == 0
        self._trust: list[Trust] = []
        self._prior = 0.0

    def learn(self, sample: Rows) -> list[Trust]:
        """Learn how many of the rows are in the list, and return how far to trust each of the other columns."""
        found = self._candidates(sample.names)
        probability = self._probabilities(found, len(sample.names))[0]
        listed, named = probability.sum(), sum(map(bool, sample.names))
        self._prior = float(np.clip(np.log((listed + 10) / (named - listed + 10)), -_MOST_PRIOR, _MOST_PRIOR))
        sure = probability > _SURE
        row, entity = found.row[sure], found.entity[sure]
        self._trust = [trust_in(self._contexts.agreement(cells, row, entity)) for cells in _context(sample)]
        return self._trust[:-1]

    def match(self, rows: Rows, threshold: float) -> list[Answer]:
        row, entity, odds = self._candidates(rows.names)
        evidence = (
            trust.log_odds(self._contexts.agreement(cells, row, entity))
            for trust, cells in zip(self._trust, _context(rows), strict=True)
            if not trust.is_useless
        )
        probability, absent = self._probabilities(
            _Candidates(row, entity, odds + self._prior + in_all(evidence, len(row))), len(rows.names)
        )
        best = np.lexsort((-probability, row))[group_bounds(row)[:-1]]
        best = best[probability[best] >= threshold]
        answers: list[Answer] = [
            (None, None, score if name else None)
            for name, score in zip(rows.names, absent.round(4).tolist(), strict=True)
        ]
        chosen = distinct(entity[best])
        records = dict(zip(chosen.tolist(), self._describe(chosen), strict=True))
        for number, each, score in zip(
            row[best].tolist(), entity[best].tolist(), probability[best].round(4).tolist(), strict=True
        ):
            answers[number] = records[each]["id"], records[each]["name"], score
        return answers

    def _candidates(self, names: Sequence[str]) -> _Candidates:
        """Each entity once for a row, by its best name."""
        pairs = self._names.compare(names)
        spelled = pairs.asked, self._bearer[pairs.listed], pairs.odds - _ALIAS * self._is_alias[pairs.listed]
        found = [_Candidates(*spelled), self._attested(names), self._coded(names)]
        if self._lexicon.has_encoder:
            unsettled = np.setdiff1d(np.arange(len(names)), np.hstack([each.row[each.odds > 0] for each in found]))
            found.append(_Candidates(*judge_synonyms(self._lexicon, self._link, names, unsettled)))
        row, entity, odds = (np.concatenate([getattr(each, name) for each in found]) for name in _Candidates._fields)
        kept = np.flatnonzero(odds > _HOPELESS)
        key = row[kept] * self._lexicon.size + entity[kept]
        order = np.lexsort((-odds[kept], key))
        kept = kept[order[group_bounds(key[order])[:-1]]]
        return _Candidates(row[kept], entity[kept], odds[kept])

    def _attested(self, names: Sequence[str]) -> _Candidates:
        """A name that training saw used for an entity is as good as its own."""
        senses = self._lexicon.senses(self._lexicon.aliases(identify(tokenize(pack(names))).key), _MOST_NAMES)
        links = all_links(senses.counts).astype(float)
        row, entity, links = senses.query[links > 0], senses.entity[links > 0], links[links > 0]
        return _Candidates(row, entity, SAME_NAME + np.log(links * links / np.bincount(row, links, len(names))[row]))

    def _coded(self, names: Sequence[str]) -> _Candidates:
        senses = self._lexicon.senses(self._lexicon.aliases(hash_strings(names) ^ AS_CODE), _MOST_NAMES)
        return _Candidates(senses.query, senses.entity, np.full(len(senses.query), SAME_NAME - _ALIAS))

    def _probabilities(self, found: _Candidates, rows: int) -> tuple[Doubles, Doubles]:
        """Of each candidate, and for each row that it is none of them."""
        row, top = found.row, np.zeros(rows)
        np.maximum.at(top, row, found.odds)
        weight = np.exp(found.odds - top[row])
        total = np.bincount(row, weight, rows) + np.exp(-top)
        tied = found.odds > top[row] - _TIE
        famous = weight * tied * (1 + self._fame[found.entity])
        shared = np.bincount(row, weight * tied, rows) / np.maximum(np.bincount(row, famous, rows), 1e-300)
        return np.where(tied, famous * shared[row], weight) / total[row], np.exp(-top) / total

    def _describe(self, entities: Longs) -> list[Entity]:
        first = self._lexicon.first_added
        parts = entities[entities < first], entities[entities >= first] - first
        layers = zip(self._lexicon.layers, parts, strict=False)
        return [record for layer, rows in layers for record in describe_entities(layer.entities, rows)]

    def _blocks(self, bearers: list[Longs], contexts: list[Longs], advance: Advance) -> Iterator[Block]:
        lexicon, edits = self._lexicon, self._lexicon.edits
        for first in range(0, max(lexicon.size, 1), _ENTITIES_AT_ONCE):
            entities = np.arange(first, min(first + _ENTITIES_AT_ONCE, lexicon.size))
            records = self._describe(entities)
            stored = lexicon.columns(entities, {"entities": ["flags", "popularity"], "usage": ["links"]})
            self._fame[entities] = stored["popularity"] + stored["links"]
            # A merged entity leaves its names to its successor. A removed or a corrected one leaves none.
            edit = look_up(edits.entity, entities)
            entities[edit >= 0] = np.where(edits.renamed, -1, edits.successor)[edit[edit >= 0]]
            names = [
                _names(record, flags) if entity >= 0 else []
                for record, flags, entity in zip(records, stored["flags"].tolist(), entities.tolist(), strict=True)
            ]
            owner = owners(np.cumsum([0, *map(len, names)]))
            kinds = np.array([kind_of(each.get("type")) or PERSON * ("born" in each) for each in records], np.uint8)
            bearers.append(entities[owner])
            contexts.append(context_run(list(map(_facts, records)), first))
            yield Block([name for each in names for name in each], kinds[owner], bearers[-1])
            advance(len(records))


def _names(record: Entity, flags: int) -> list[str]:
    name = record["name"] if flags & LISTED else record["name"].replace("_", " ")
    return [name, *(without_wordlike_codes(record).get("aliases") or ())][:_MOST_NAMES]


def _facts(record: Entity) -> str:
    """An alias in capitals may be a code, which a table has in a column of its own."""
    facts = [_aside(record["name"]), *(alias for alias in record.get("aliases") or () if alias.isupper())]
    for key, value in record.items():
        if key not in _NOT_CONTEXT and value:
            facts += map(str, value.values() if isinstance(value, dict) else [value])
    return "\n".join(sorted(facts, key=len))


def _aside(name: str) -> str:
    """`Illinois` of `Springfield, Illinois`."""
    found = _ASIDE.search(name)
    return found[0] if found else ""


def _context(rows: Rows) -> list[Sequence[str]]:
    return [*rows.columns, list(map(_aside, rows.names))]
