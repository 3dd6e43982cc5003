"""Decisions in a clustering. They constrain its search, and a cluster takes the id that its mentions were given."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET

from homonym.coref.clusters.answers import Answers
from homonym.coref.clusters.constraints import Constraints, contradictions, document_ids, references
from homonym.coref.clusters.identity import NO_ID, id_text
from homonym.coref.mentions.contexts import Mentions
from homonym.errors import InputError
from homonym.kernels.compiled import Longs
from homonym.linking.descriptions import as_given
from homonym.model.handle import Handle
from homonym.records import Document, needs_search
from homonym.reviewing.draft import DECIDED
from homonym.reviewing.identities import Identities, cluster_id
from homonym.reviewing.rules import Rules, Ruling, fold
from homonym.reviewing.spans import edited
from homonym.reviewing.spreading import spread
from homonym.storage.tables import to_strings

_CLUSTER_ID = re.compile(r"new:[0-7][0-9a-f]{15}")
_REPLACED = ("entity", "score", "cluster")
_OF_THE_LINK = ("ranking", "ranking_names", "nil_score", "explanation")
_NO_ENTITY = -2  # a label: decided not to be in the KB, in whichever cluster
_MOST_NAMESAKES = 100  # decided clusters with one word in their names that the search keeps apart


class Labelled(NamedTuple):
    constraints: Constraints
    label: Longs  # each mention's decided cluster, or NO_ID


class ClusterDecisions:
    """Without a model, the mentions of a decided entity are a cluster too, and so attract others."""

    def __init__(self, rules: Rules, model: Handle | None = None) -> None:
        self._rules, self._model = rules, model
        targets = {rules.follow(each.target) for each in rules.decisions if isinstance(each.target, str)}
        self._ids = {id_text(_number(id_)): id_ for id_ in targets}
        self._entities = [_number(id_) for id_ in targets - rules.clusters if not id_.startswith("new:")]

    def edit(self, given: Sequence[Document], documents: Sequence[Document]) -> list[Document]:
        """After the finder. A linker has done the same already."""
        if self._model is not None:
            return list(documents)
        result = []
        for document, rulings in edited(documents, list(map(needs_search, given)), self._rules):
            for number, ruling in enumerate(rulings):
                mention = document["mentions"][number]
                mention.pop("decided", None)
                if ruling is not None and ruling.target is not UNSET:
                    kept = {key: value for key, value in as_given(mention).items() if key not in _REPLACED}
                    document["mentions"][number] = kept | {"decided": True}
            result.append(document)
        return result

    def constrain(self, known: Constraints, mentions: Mentions) -> Labelled:
        rules, label = self._rules, np.full(len(mentions.start), NO_ID)
        (ids, bounds), texts = document_ids(mentions), to_strings(mentions.text)
        cited = rules.located.keys() | {document for _, document, _ in rules.apart}
        rows = {
            (document, (int(mentions.start[row]), int(mentions.end[row]))): row
            for run, document in enumerate(ids)
            if document in cited
            for row in range(bounds[run], bounds[run + 1])
        }
        by_name = {text: rules.names.get(fold(text)) for text in set(texts)} if rules.names else {}
        rulings = {row: ruling for row, text in enumerate(texts) if (ruling := by_name.get(text))}
        for (document, span), row in rows.items():
            if (ruling := rules.located.get(document, {}).get(span)) and ruling.target is not UNSET:
                rulings[row] = ruling
        # A cluster is searched for name by name: names as unlike as a pen name and a real one would repel the rest.
        first: dict[tuple[int, str], int] = {}
        together, bearers = [], defaultdict[str, dict[int, None]](dict)
        for row, ruling in sorted(rulings.items()):
            if ruling.target is None:
                label[row] = _NO_ENTITY
            elif isinstance(ruling.target, str):
                label[row], name = _number(ruling.target), fold(texts[row])
                together.append((leader := first.setdefault((int(label[row]), name), row), row))
                for word in name.split():
                    bearers[word][leader] = None
        pairs = [pair for each in bearers.values() for pair in itertools.combinations(list(each)[:_MOST_NAMESAKES], 2)]
        apart = _pairs(pairs + self._split(rulings, rows, texts))
        apart = apart[label[apart[:, 0]] != label[apart[:, 1]]]
        joined = Constraints(np.concatenate([known.together, _pairs(together)]), np.concatenate([known.apart, apart]))
        broken = contradictions(joined)
        disputed = [
            pair
            for pairs, is_one in zip(known, (True, False), strict=True)
            for pair in pairs[(label[pairs] >= 0).all(axis=1) & ((label[pairs[:, 0]] == label[pairs[:, 1]]) != is_one)]
        ]
        for pair in [*known.apart[broken[broken < len(known.apart)]], *disputed][:1]:
            raise InputError(
                f"The decisions contradict the constraint on the mentions {references(mentions, pair)}. Remove one."
            )
        return Labelled(joined._replace(apart=np.delete(joined.apart, broken, axis=0)), label)

    def relabel(
        self, ids: Longs, label: Longs, mentions: Mentions, answers: Answers, rows: Longs | None
    ) -> tuple[Longs, Answers]:
        """`answers` are those of the mentions at `rows`, or of all."""
        said = spread(ids, mentions.exact, label)
        new = np.where(said >= 0, said, ids)
        for old, target in self._rules.merged.items():
            new[new == _number(old)] = _number(target)
        new = np.where((label == _NO_ENTITY) & np.isin(new, self._entities), ids, new)
        new, chosen = np.where(label >= 0, label, new), slice(None) if rows is None else rows
        return new, answers._replace(
            ids=new[chosen], scores=np.where(label[chosen] >= 0, np.float32(1), answers.scores)
        )

    def finish(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Decided ids, names and types are written in."""
        identities = Identities(self._model.open()._lexicon if self._model else None)
        for document in documents:
            for number, mention in enumerate(document["mentions"]):
                if (entity := mention.get("entity")) is None:
                    id_ = self._ids.get(mention["cluster"])
                elif (id_ := self._rules.follow(entity)) != entity:
                    own = {key: mention[key] for key in _OF_THE_LINK if key in mention and self._model is not None}
                    mention = document["mentions"][number] = as_given(mention) | own
                elif self._model is not None or id_text(_number(id_)) not in self._ids:
                    id_ = None
                if id_ is not None:
                    mention |= identities.keys(identities.number(id_), self._rules)
                    if mention["entity"] is not None and "cluster_score" in mention:
                        mention["score"] = mention.pop("cluster_score")
                        del mention["cluster"]
                    if mention.get("decided") and "explanation" in mention:
                        mention["explanation"] = [DECIDED.copy()]
            yield document

    def rename(self, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A state's changes, with the ids that the output has."""

        def renamed(record: dict[str, Any]) -> dict[str, Any]:
            return record | {"cluster": self._ids.get(record["cluster"], record["cluster"])}

        return [
            renamed(each)
            | {"into": [self._ids.get(id_, id_) for id_ in each["into"]], "moved": list(map(renamed, each["moved"]))}
            for each in changes
        ]

    def describe(self, clusters: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for cluster in clusters:
            said = self._rules.descriptions.get(id_ := self._ids.get(cluster["id"], cluster["id"]), {})
            yield cluster | {"id": id_} | {"name" if key == "label" else key: value for key, value in said.items()}

    def _split(
        self, rulings: dict[int, Ruling], rows: dict[tuple[str, tuple[int, int]], int], texts: list[str]
    ) -> list[tuple[int, int]]:
        moved: dict[str, dict[str, int]] = defaultdict(dict)
        for row, ruling in rulings.items():
            moved[ruling.decision.id][texts[row]] = row
        return [
            (row, rows[document, span])
            for decision, document, span in self._rules.apart
            if (document, span) in rows
            for row in moved[decision.id].values()
        ]


def _number(id_: str) -> int:
    return int((id_ if _CLUSTER_ID.fullmatch(id_) else cluster_id(id_))[4:], 16)


def _pairs(pairs: list[tuple[int, int]]) -> Longs:
    return np.unique(
        np.sort(np.array([pair for pair in pairs if pair[0] != pair[1]], np.int64).reshape(-1, 2), axis=1), axis=0
    )
