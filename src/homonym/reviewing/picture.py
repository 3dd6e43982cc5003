"""A whole collection under one state of its decisions: who each mention is, and how doubtful that is."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homonym.errors import InputError
from homonym.kb.shards import NIL
from homonym.kernels.compiled import Doubles, Longs
from homonym.names.naming import choose_names
from homonym.records import Document, Mention
from homonym.reviewing.draft import Verdicts
from homonym.reviewing.identities import FOREIGN, cluster_id
from homonym.reviewing.lookalikes import Lookalikes, chance_of_joining
from homonym.reviewing.questions import Queue, rank_questions
from homonym.reviewing.rules import fold
from homonym.reviewing.spreading import spread
from homonym.storage.tables import group_bounds

_IDLE_DOUBT = 0.05
_WORD = re.compile(r"[^\W_]+")
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))


class Clusters(NamedTuple):
    """What the clusterer made of a draft's mentions, before any decision."""

    number: Longs  # among the draft's identities, or NIL
    score: Doubles
    type: list[str | None]
    lookalikes: Lookalikes


class Picture:
    def __init__(self, verdicts: Verdicts, clusters: Clusters | None) -> None:
        self.verdicts, self._clusters = verdicts, clusters
        self.amended, self.identities = verdicts.amended, verdicts.draft.identities
        self.kept, self.has_model = self.amended.edit.kept, self.identities.lexicon is not None
        self.identity, self._cluster_score = verdicts.identity.copy(), np.ones(len(self.kept))
        if clusters is not None:
            self._join_clusters(clusters)
        # With a model, a question is which entity of the KB is meant. Without one, it is which cluster.
        self.doubt: Doubles = (1 - (verdicts.score if self.has_model else self._cluster_score)) * self.kept

    @cached_property
    def queue(self) -> Queue:
        is_open = self.kept & ~self.verdicts.is_decided & (self.amended.sheet.is_open | (not self.has_model))
        sheet, answer, doubt = self.amended.sheet, self.verdicts.identity, self.doubt
        if self._clusters is not None and not self.has_model:
            # The clusterer is never quite sure, and that alone would put the commonest names first.
            answer, doubt, rows = self.identity, np.maximum(doubt - _IDLE_DOUBT, doubt / 100), np.flatnonzero(self.kept)
            doubt[rows] += chance_of_joining(
                self._clusters.lookalikes, sheet.name[rows], answer[rows], self.verdicts.is_decided[rows]
            )
        return rank_questions(sheet, answer, doubt, self.verdicts.beliefs.taught, is_open)

    @cached_property
    def members(self) -> dict[int, Longs]:
        """The mentions of each entity and cluster."""
        rows = np.flatnonzero(self.kept & (self.identity >= 0))
        rows = rows[np.argsort(self.identity[rows], kind="stable")]
        starts = group_bounds(self.identity[rows])[:-1]
        return dict(zip(self.identity[rows[starts]].tolist(), np.split(rows, starts[1:]), strict=False))

    @cached_property
    def entries(self) -> dict[int, dict[str, Any]]:
        """Of each entity and cluster that is mentioned."""
        self.identities.look_up(self.identity)
        rules, documents = self.amended.rules, self.amended.document.tolist()
        count, at = len(self.members), np.searchsorted(list(self.members), self.identity)
        counted = self.kept & (self.identity >= 0)
        wrong = (1 - self.verdicts.score * self._cluster_score) if self.has_model else self.doubt
        doubts, decided = (
            np.bincount(at[counted], each[counted], count).tolist() for each in (wrong, self.verdicts.is_decided)
        )
        entries, uses, unnamed = {}, dict[tuple[int, str], int](), list[dict[str, Any]]()
        for place, (number, members) in enumerate(self.members.items()):
            keys, rows = self.identities.keys(number, rules), members.tolist()
            names = self._names(rows)
            entries[number] = entry = {
                "id": keys["entity"] or keys["cluster"],
                "is_cluster": keys["entity"] is None,
                "name": keys.get("entity_name"),
                "type": keys.get("type") or self.type_of(rows[0]),
                "mentions": len(rows),
                "documents": len({documents[row] for row in rows}),
                "decided": int(decided[place]),
                "doubt": round(doubts[place], 3),
                "names": [name for name, _ in names.most_common()],
            }
            if entry["name"] is None and len(names) > 1:
                uses |= {(len(unnamed), name): times for name, times in names.items()}
                unnamed.append(entry)
            entry["name"] = entry["name"] or entry["names"][0]
        if unnamed:
            persons = np.array([entry["type"] == "person" for entry in unnamed])
            for entry, name in zip(unnamed, choose_names(uses, persons), strict=True):
                entry["name"] = name
        return entries

    @cached_property
    def texts(self) -> list[str]:
        layout = self.verdicts.draft.layout
        added = (layout.documents[span.document]["text"][span.start : span.end] for span in self.amended.edit.added)
        return [*layout.texts, *added]

    @cached_property
    def searchable(self) -> list[str]:
        """For each entry, the words of its id and names."""
        names = (" ".join([entry["id"], entry["name"], *entry["names"]]) for entry in self.entries.values())
        return [" ".join(["", *search_words(each)]) for each in names]

    def number_of(self, id_: str) -> int:
        """Of an entity or a cluster, or of what it was merged into."""
        number = int(self.verdicts.follow(self.identities.numbers([id_]))[0])
        if number >= FOREIGN and number not in self.members and id_ not in self.amended.rules.clusters:
            raise InputError(f"There is no entity or cluster {id_!r}.")
        return number

    def document_of(self, row: int) -> Document:
        return self.verdicts.draft.layout.documents[int(self.amended.document[row])]

    def exemplar(self, number: int) -> int:
        """A sure mention of the commonest name of an entity or a cluster."""
        rows = self.members[number]
        names, counts = np.unique(self.amended.sheet.name[rows], return_counts=True)
        return int(max(rows[self.amended.sheet.name[rows] == names[counts.argmax()]][:100], key=self.score))

    def name_of(self, number: int, type_: str | None) -> str:
        """Of a cluster without a label, as in `entries`, which is slow for just one."""
        uses = {(0, name): times for name, times in self._names(self.members[number].tolist()).items()}
        return choose_names(uses, np.array([type_ == "person"]))[0]

    def score(self, row: int) -> float:
        return round(float(self.verdicts.score[row] * self._cluster_score[row]), 4)

    def mention(self, row: int) -> Mention:
        """As `resolve` writes it."""
        mention, identity = self.verdicts.mention(row), int(self.identity[row])
        if identity != self.verdicts.identity[row]:
            keys = self.verdicts.keys(mention, identity)
            mention |= keys
            mention["cluster_score"] = round(float(self._cluster_score[row]), 4)
            if keys["entity"] is not None:
                mention["score"] = mention.pop("cluster_score")
                mention.pop("cluster", None)
        if "cluster" in mention:
            mention["type"] = mention.get("type") or self.type_of(row) or "other"
        if not self.has_model and mention["entity"] is None:
            del mention["score"]
        return mention | {"text": self.texts[row]}

    def clusters_like(self, row: int) -> list[int]:
        """The clusters that have a mention of the same name, of a form of it, or of the same stem, in that order."""
        sheet, found = self.amended.sheet, list[int]()
        forms = self._clusters.lookalikes.of(int(sheet.name[row])).tolist() if self._clusters else []
        names = dict.fromkeys([int(sheet.name[row]), *forms])
        for is_like in (*(sheet.name == name for name in names), sheet.stem == sheet.stem[row]):
            numbers, sizes = np.unique(self.identity[is_like & self.kept], return_counts=True)
            found += numbers[np.argsort(-sizes, kind="stable")].tolist()
        is_wanted = self.identities.is_cluster if self.has_model else lambda number, _: number >= 0
        return [number for number in dict.fromkeys(found) if is_wanted(number, self.amended.rules)]

    def type_of(self, row: int) -> str | None:
        return self._clusters.type[row] if self._clusters and row < len(self._clusters.type) else None

    def _names(self, rows: list[int]) -> Counter[str]:
        """A line break makes no other name."""
        names, texts = Counter[str](), self.texts
        for text, times in Counter([texts[row] for row in rows]).items():
            names[" ".join(text.split())] += times
        return names

    def _join_clusters(self, clusters: Clusters) -> None:
        """A cluster follows its decided mentions, unless they were split off. A mention that the clusterer has not
        seen joins others of its name."""
        amended, decided, name = self.amended, self.verdicts.is_decided, self.amended.sheet.name
        machine = np.pad(clusters.number, (0, len(name) - len(clusters.number)), constant_values=NIL)
        label = np.full(len(name), NIL)
        for row in np.flatnonzero(decided & self.kept & (self.identity >= 0)).tolist():
            is_cluster = not self.has_model or self.identities.is_cluster(int(self.identity[row]), amended.rules)
            if is_cluster and not self._is_split_off(row):
                label[row] = self.identity[row]
        by_name = dict(zip(name[label >= 0].tolist(), label[label >= 0].tolist(), strict=True))
        said, clustered = np.full(len(name), NIL), np.flatnonzero((machine >= 0) & self.kept)
        said[clustered] = spread(machine[clustered], name[clustered], label[clustered])
        rows = np.flatnonzero(self.identity == NIL)
        for row in rows[decided[rows] & (said[rows] >= 0)].tolist():
            if not self.identities.is_cluster(int(said[row]), amended.rules):
                said[row] = NIL  # it was said not to be in the KB
        self._cluster_score[rows] = np.append(clusters.score, 0.5)[np.where(machine[rows] >= 0, rows, -1)]
        self.identity[rows] = np.where(said[rows] >= 0, said[rows], machine[rows])
        if len(unseen := rows[machine[rows] < 0]):
            seen = rows[machine[rows] >= 0]
            known = dict(zip(name[seen].tolist(), self.identity[seen].tolist(), strict=True))
            for row, key in zip(unseen.tolist(), name[unseen].tolist(), strict=True):
                if key not in known:
                    known[key] = self.identities.number(cluster_id(fold(self.texts[row])))
                self.identity[row] = (by_name if key in by_name else known)[key]
        self.identity = self.verdicts.follow(self.identity)

    def _is_split_off(self, row: int) -> bool:
        decision = self.amended.edit.rulings[self.amended.edit.ruling[row]].decision
        place = str(self.document_of(row)["id"]), self.amended.mentions[row]["start"]
        return bool(decision.apart_from) and not (
            decision.like and (decision.like.document, decision.like.start) == place
        )


def search_words(text: str) -> list[str]:
    """Without case, accents or punctuation, so that `smith, john` finds `John Smith`."""
    return _WORD.findall(unicodedata.normalize("NFKD", text).casefold().translate(_NO_ACCENTS))
