"""Linked documents, and what they become under decisions. A run makes a draft of each batch, and a review of all."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import UNSET

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import Ranking
from homonym.linking.descriptions import as_given, with_answer
from homonym.linking.linker import Linked, Request, choose_rows
from homonym.records import Document, Mention
from homonym.reviewing.identities import FOREIGN, Identities
from homonym.reviewing.rules import Rules, Ruling
from homonym.reviewing.sheet import Sheet, join_sheets, read_sheet
from homonym.reviewing.spans import Added, Edit, Layout, noting_removals, rows_by_document
from homonym.reviewing.teaching import ASKED, IN_BULK, UNTOLD, VOLUNTEERED, Beliefs, Lesson, learn, teach
from homonym.text.tokens import hash_strings

Link = Callable[[Sequence[Document], Request], Linked]

SIGNAL = "decisions"
DECIDED = {"signal": SIGNAL, "weight": 0.0, "detail": "A person decided this."}
_UNSAID = -3
_WINDOW = 300  # characters on each side of a span that the linker had missed
_SURE_OF_A_SPELLING = 0.95  # that one which was accepted is a name elsewhere; by rule, not fitted
_WORTH_A_REASON = 0.2


class Amended(NamedTuple):
    """A draft's mentions, and then the added ones."""

    rules: Rules
    edit: Edit
    sheet: Sheet
    mentions: list[Mention]
    document: Longs
    said: Longs  # the number of the entity or cluster that a decision gives, NIL, or _UNSAID

    @property
    def is_decided(self) -> Bools:
        return np.asarray(self.said != _UNSAID)


class Draft:
    def __init__(self, layout: Layout, sheet: Sheet, link: Link, request: Request, identities: Identities) -> None:
        self.layout, self.sheet, self.request, self.identities = layout, sheet, request, identities
        self._link = link
        self._added: dict[Added, int] = {}  # their places in the next two
        self._added_mentions: list[Mention] = []
        self._added_sheet = read_sheet([])
        self._snippets: dict[tuple[str, str, str], int] = {}
        self._snippet_sheet = self._added_sheet

    def amend(self, rules: Rules) -> Amended:
        edit = self.layout.edit(rules)
        self._link_added([span for span in edit.added if span not in self._added])
        places = np.array([self._added[span] for span in edit.added], np.int64)
        return Amended(
            rules,
            edit,
            join_sheets([self.sheet, self._added_sheet.take(places)]),
            self.layout.mentions + [self._added_mentions[place] for place in places.tolist()],
            np.append(self.layout.document, np.array([span.document for span in edit.added], np.int64)),
            np.append(self._said(edit.rulings), _UNSAID)[edit.ruling],
        )

    def lesson(self, amended: Amended) -> Lesson:
        """From the decided mentions, from the decided names, and from what decisions quote of absent documents."""
        rules, edit = amended.rules, amended.edit
        rows = np.flatnonzero(amended.is_decided & edit.kept & (edit.ruling >= len(rules.names)))
        quoted = [((span.before, span.text or "", span.after), ruling) for span, ruling in rules.orphans]
        quoted += [(("", ruling.decision.name or "", ""), ruling) for ruling in rules.names.values()]
        quoted = [(snippet, ruling) for snippet, ruling in quoted if ruling.target is not UNSET]
        self._link_snippets([snippet for snippet in dict(quoted) if snippet not in self._snippets])
        places = np.array([self._snippets[snippet] for snippet, _ in quoted], np.int64)
        rulings = [edit.rulings[which] for which in edit.ruling[rows].tolist()] + [ruling for _, ruling in quoted]
        said = self._said(rulings)
        is_cluster = np.array([self.identities.is_cluster(number, rules) for number in said.tolist()], bool)
        return learn(
            join_sheets([amended.sheet.take(rows), self._snippet_sheet.take(places)]),
            np.where(is_cluster, NIL, said),
            np.array(list(map(_origin, rulings)), np.int64),
        )

    def _said(self, rulings: Sequence[Ruling]) -> Longs:
        targets = [ruling.target for ruling in rulings]
        said = np.array([NIL if target is None else _UNSAID for target in targets], np.int64)
        named = [number for number, target in enumerate(targets) if isinstance(target, str)]
        said[named] = self.identities.numbers([str(targets[number]) for number in named])
        return said

    def _link_alone(self, documents: list[Document]) -> list[Document]:
        return self._link(documents, dataclasses.replace(self.request, outcomes=True)).documents

    def _link_added(self, spans: list[Added]) -> None:
        """Each in a window of its own, so that its answer does not depend on which others are added."""
        if not spans:
            return
        documents, windows = [self.layout.documents[span.document] for span in spans], []
        for document, span in zip(documents, spans, strict=True):
            low = max(span.start - _WINDOW, 0)
            mention = {"start": span.start - low, "end": span.end - low}
            windows.append(document | {"text": document["text"][low : span.end + _WINDOW], "mentions": [mention]})
        linked = self._link_alone([{k: v for k, v in each.items() if k != "partly_marked"} for each in windows])
        sheet = read_sheet(linked)._replace(
            document=hash_strings([document["text"] for document in documents]),
            start=np.array([span.start for span in spans]),
            detection=np.zeros(len(spans)),
        )
        self._added_sheet = join_sheets([self._added_sheet, sheet])
        for span, window in zip(spans, linked, strict=True):
            self._added[span] = len(self._added_mentions)
            self._added_mentions.append(window["mentions"][0] | {"start": span.start, "end": span.end})

    def _link_snippets(self, snippets: list[tuple[str, str, str]]) -> None:
        if snippets:
            documents = [
                {"text": before + text + after, "mentions": [{"start": len(before), "end": len(before + text)}]}
                for before, text, after in snippets
            ]
            self._snippet_sheet = join_sheets([self._snippet_sheet, read_sheet(self._link_alone(documents))])
            self._snippets |= {snippet: place for place, snippet in enumerate(snippets, len(self._snippets))}


class Verdicts:
    """Every mention's answer."""

    def __init__(self, draft: Draft, amended: Amended, lesson: Lesson, *, before_clustering: bool = False) -> None:
        """Clustering gives every mention without an entity its own answer. So `before_clustering`, an entity that was
        merged into a cluster stays, for `ClusterDecisions.finish` to replace."""
        self.draft, self.amended, self.lesson = draft, amended, lesson
        sheet, rules, identities = amended.sheet, amended.rules, draft.identities
        self.beliefs: Beliefs = teach(sheet, lesson)
        bounds, entity, probability, _ = self.beliefs
        self._detection = np.where(
            amended.edit.ruling >= 0, 1, np.maximum(sheet.detection, _SURE_OF_A_SPELLING * amended.edit.is_attested)
        )
        self.best = np.zeros(0, np.int64)
        if len(sheet.start):
            score = probability * np.repeat(self._detection, np.diff(bounds))
            ranking = Ranking(bounds, entity, entity, probability, lambda *_: [])
            self.best = choose_rows(ranking, score, draft.request.threshold)
        self.is_decided = amended.is_decided
        self.score: Doubles = np.where(self.is_decided, 1.0, probability[self.best] * self._detection)
        identity = np.where(self.is_decided, amended.said, entity[self.best])
        for row in np.flatnonzero(~sheet.is_open & ~self.is_decided).tolist():
            if (kept := amended.mentions[row].get("entity")) is not None:
                identity[row] = identities.number(kept)
        self.identity: Longs = self.follow(identity)
        for row in np.flatnonzero(self.identity != identity).tolist() if before_clustering else ():
            if identities.is_cluster(int(self.identity[row]), rules):
                self.identity[row] = identity[row]
        self._keys: dict[int, Mention] = {NIL: {"entity": None}}
        self._rules = rules

    def follow(self, identity: Longs) -> Longs:
        """Through the merges."""
        if not (merged := self.amended.rules.merged):
            return identity
        old, new = (self.draft.identities.numbers(list(ids)) for ids in (merged, merged.values()))
        order = np.argsort(old)
        place = order[np.searchsorted(old[order], identity).clip(0, len(old) - 1)]
        return np.where(old[place] == identity, new[place], identity)

    @cached_property
    def rows(self) -> list[list[int]]:
        """Of each document."""
        return rows_by_document(self.draft.layout, self.amended.edit)

    def documents(self) -> list[Document]:
        self.draft.identities.look_up(self.beliefs.entity if self.draft.request.top else self.identity)
        return [
            document | {"mentions": list(map(self.mention, rows))}
            for document, rows in zip(noting_removals(self.draft.layout, self.amended.edit), self.rows, strict=True)
        ]

    def mention(self, row: int) -> Mention:
        old, request, is_decided = self.amended.mentions[row], self.draft.request, self.is_decided[row]
        identity, score = int(self.identity[row]), round(float(self.score[row]), 4)
        keys = self.keys(old, identity)
        if old.get("candidates") and not is_decided and identity >= 0:  # spelled as given
            spelled = (each for each in old["candidates"] if self.draft.identities.number(each) == identity)
            keys = keys | {"entity": next(spelled, keys["entity"])}
        given = as_given(old)
        if is_decided or keys["entity"] is not None:
            given = {key: value for key, value in given.items() if key not in ("cluster", "cluster_score", "kept")}
        mention = with_answer(given, keys | {"score": score})
        if is_decided:
            mention |= {"decided": True} | ({"cluster_score": 1.0} if "cluster" in keys else {})
        elif old.get("kept"):
            mention["kept"] = True
        if "entity_fields" in mention:
            mention["entity_fields"] = mention["entity_fields"].copy()
        is_answered = is_decided or self.amended.sheet.is_open[row]  # and not an editor's link
        if request.top and is_answered:
            mention |= self._ranking(row, mention)
        if request.explain and is_answered:
            mention["explanation"] = self._explanation(row, old, mention)
        return mention

    def keys(self, mention: Mention, identity: int) -> Mention:
        lexicon = self.draft.identities.lexicon
        if lexicon is not None and lexicon.size <= identity < FOREIGN:
            return {"entity": mention["candidates"][identity - lexicon.size]}
        if identity not in self._keys:
            self._keys[identity] = self.draft.identities.keys(identity, self._rules)
        return self._keys[identity]

    def candidates(self, row: int) -> list[tuple[int, float]]:
        """The likeliest first."""
        rows = slice(self.beliefs.bounds[row], self.beliefs.bounds[row + 1] - 2)
        chances: dict[int, float] = {}
        for entity, chance in zip(
            self.follow(self.beliefs.entity[rows]).tolist(), self.beliefs.probability[rows].tolist(), strict=True
        ):
            chances[entity] = chances.get(entity, 0) + chance
        return sorted(chances.items(), key=lambda each: -each[1])

    def _ranking(self, row: int, mention: Mention) -> Mention:
        """The keys that `top` adds."""
        identity, sure = int(self.identity[row]), float(self._detection[row])
        chances, nil = self.candidates(row), float(self.beliefs.probability[self.beliefs.bounds[row + 1] - 1])
        if self.is_decided[row]:
            chances, nil = [(identity, 1.0)], float(mention["entity"] is None)
        spelled = {self.draft.identities.number(each): each for each in reversed(mention.get("candidates") or ())}
        ranking, names = [], []
        for entity, chance in chances[: self.draft.request.top]:
            if (keys := self.keys(mention, entity))["entity"] is not None:
                ranking.append({"entity": spelled.get(entity, keys["entity"]), "score": round(chance * sure, 4)})
                names.append(keys.get("entity_name", keys["entity"]))
        return {"ranking": ranking, "ranking_names": names, "nil_score": round(nil * sure, 4)}

    def _explanation(self, row: int, old: Mention, mention: Mention) -> list[Mention]:
        if self.is_decided[row]:
            return [DECIDED.copy()]
        if mention["entity"] != old.get("entity"):
            return [{"signal": SIGNAL, "weight": 0.0, "detail": "Decisions on other mentions point to this answer."}]
        reasons, before, after = list(old.get("explanation", ())), old.get("score", 1.0), mention["score"]
        if abs(gain := _log_odds(after) - _log_odds(before)) > _WORTH_A_REASON and abs(after - before) > 0.05:
            detail = f"Decisions on other mentions speak {'for' if gain > 0 else 'against'} this answer."
            reasons.append({"signal": SIGNAL, "weight": round(gain, 2), "detail": detail})
            reasons.sort(key=lambda reason: -abs(reason["weight"]))
        return reasons


def _log_odds(score: float) -> float:
    return float(np.log((score + 1e-3) / (1 - score + 1e-3)))


def _origin(ruling: Ruling) -> int:
    decision = ruling.decision
    if len(decision.mentions) != 1 or decision.merges:
        return IN_BULK
    return UNTOLD if decision.asked is None else ASKED if decision.asked else VOLUNTEERED
