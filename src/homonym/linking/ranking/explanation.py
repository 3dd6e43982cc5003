"""Why the full method chose as it did: each reason's share of the lead over the runner-up, in words."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import Explanation
from homonym.linking.features import declaration as reasons
from homonym.linking.features.classifier import weightiest
from homonym.linking.features.overlap import WINDOW
from homonym.linking.features.passes import FEATURES, NUMBERS, Contenders
from homonym.linking.features.places import SCALES
from homonym.linking.features.scene import Scene
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.ranking.by_alias import describe_prior
from homonym.linking.ranking.ranker import attribute
from homonym.linking.ranking.stored import Rankers
from homonym.storage.tables import look_up
from homonym.text.sparse import VALUE_BITS, VALUE_MASK

_SLIGHT = 0.05
_NEARBY_MENTIONS = 15
_KINDS = {"is_person": "a person", "is_place": "a place", "is_organization": "an organisation"}
_DIFFERENCES = {
    "forename_conflict": "the forenames conflict",
    "lookalike_forename": "the forenames only look alike",
    "gender_conflict": "the genders conflict",
    "suffix_conflict": "the suffixes conflict",
    "number_conflict": "the numbers conflict",
    "extra_name": "the mention has a further name",
    "last_alone": "it is the last word of that name",
    "first_alone": "it is the first word of that name",
    "by_initial": "an initial matches",
    "by_nickname": "a nickname matches",
    "by_ending": "an ending differs",
    "by_abbreviation": "a word is cut short",
    "by_sound": "a word is spelled differently",
    "acronym": "one is the initials of the other",
}


@dataclass(frozen=True)
class Explainer:
    scene: Scene
    local: SparseFeatures
    contenders: Contenders
    rankers: tuple[Rankers, Rankers]  # the fitted ones and the defaults
    novel: Bools  # the rows that the defaults scored
    following: Doubles  # the factor by which following a full name changed each row's probability

    def explain(self, mention: int, best: int, rival: int) -> Explanation:
        name = self.scene.mentions.names[mention]
        if best == rival:
            return [{"signal": reasons.UNKNOWN, "weight": 0.0, "detail": f"no name in the KB is like “{name}”"}]
        local, collective, _ = self.rankers[int(self.novel[best])]
        pair = np.array([best, rival])
        shares = attribute(local, *self.local.dense(pair, len(FEATURES)))
        places = look_up(self.contenders.kept, pair)
        if places.min() >= 0:
            shares += attribute(collective, *self.contenders.features.dense(places, len(FEATURES)))
        weights: dict[str, float] = {}
        for feature, share in zip(FEATURES, shares.tolist(), strict=True):
            weights[feature.reason] = weights.get(feature.reason, 0.0) + share
        # What the second pass makes of the first one's verdict is shared among that verdict's reasons.
        second_thoughts, total = weights.pop(""), sum(map(abs, weights.values())) or 1.0
        weights = {reason: weight + second_thoughts * abs(weight) / total for reason, weight in weights.items()}
        weights[reasons.EARLIER_NAME] += float(np.nan_to_num(np.log(self.following[best] / self.following[rival])))

        # A NIL is explained by what there is to say for and against the best candidate.
        subject, other = (best, rival) if self.scene.rows.entity[best] >= 0 else (rival, best)
        place = places[int(subject != best)]
        source, row = (self.contenders.features, place) if place >= 0 else (self.local, subject)
        values = dict(zip(NUMBERS, source.dense(np.array([row]), len(FEATURES))[0].tolist(), strict=True))
        ranked = sorted(weights.items(), key=lambda item: -abs(item[1]))
        return [
            {"signal": reason, "weight": round(weight, 3)}
            | self._describe(reason, mention, subject, other, values, (weight > 0) == (subject == best))
            for number, (reason, weight) in enumerate(ranked)
            if abs(weight) >= _SLIGHT or number == 0
        ]

    def _describe(
        self, reason: str, mention: int, row: int, other: int, values: dict[str, float], in_favour: bool
    ) -> dict[str, Any]:
        name, proposals, entity = self.scene.mentions.names[mention], self.scene.proposals, self._name(row)
        words: list[dict[str, Any]] = []
        match reason:
            case reasons.PRIOR if values["exact"]:
                detail = describe_prior(name, entity, values["prior"], math.expm1(values["links"]))
            case reasons.PRIOR:
                detail = f"“{name}” is not a known name of {entity}"
            case reasons.CLASSIFIER:
                words = self.scene.classified.telling_words(mention, self._senses[row], self._senses[other])
                detail = f"the classifier for “{name}” gives {entity} {values['classified']:.0%}"
            case reasons.NAME_MATCH if values["identical"]:
                detail = f"“{proposals.long_forms.get(mention, name)}” is a name of {entity}"
            case reasons.NAME_MATCH if differences := [w for key, w in _DIFFERENCES.items() if values[key] > 0.5]:
                detail = f"“{name}” and {entity} agree {values['agreement']:.0%}: {'; '.join(differences)}"
            case reasons.NAME_MATCH if values["variant"]:
                spelled = proposals.long_forms.get(mention, name)
                detail = f"“{spelled}” is {values['likeness']:.0%} like a name of {entity}"
            case reasons.NAME_MATCH:
                detail = f"“{name}” has {values['title_in_name']:.0%} of the words of {entity}"
            case reasons.CONTEXT if in_favour:
                words = self._shared_words(mention, row)
                detail = f"the {'nearby' if words else 'document’s'} words are typical of {entity}"
            case reasons.CONTEXT:
                detail = f"few of the words around are typical of {entity}"
            case reasons.POPULARITY:
                detail = f"{entity} has {math.expm1(values['entity_links']):,.0f} mentions in the training data"
                detail += f" and a popularity of {math.expm1(values['popularity']):,.0f}" * bool(values["popularity"])
            case reasons.GIVEN_ORDER:
                detail = f"{entity} is number {self.scene.rows.place[row] + 1} in the given list"
            case reasons.EARLIER_NAME:
                antecedent = proposals.antecedent[mention]
                detail = (
                    f"“{name}” may be short for “{self.scene.mentions.names[antecedent] if antecedent >= 0 else name}”"
                )
            case reasons.COHERENCE:
                words = self._related_mentions(mention, row) if in_favour else []
                detail = f"{entity} has {'much' if in_favour else 'little'} in common with the other entities here"
            case reasons.REPEATS:
                same = max(values["same_name"], min(values["named_otherwise"], 1))
                detail = f"other mentions in the document mean {entity} with a probability of {same:.0%}"
            case reasons.LIFE_DATES:
                born, died = (year or "?" for year in self.scene.of_entity("life")[row].tolist())
                year = self.scene.batch.years[self.scene.mentions.spans.document[mention]]
                detail = f"the life dates of {entity} are {born} to {died}"
                detail += f", and the document is of {year}" * bool(year)
            case reasons.KIND:
                fits = "of the given type" if values["kind_agrees"] else "of another type than the given one"
                kind = next((words for feature, words in _KINDS.items() if values[feature]), "of no known kind")
                detail = f"{entity} is {fits if values['kind_agrees'] or values['kind_conflict'] else kind}"
            case reasons.COLLECTION:
                times = math.expm1(values["elsewhere"])
                detail = f"mentions of {entity} by other names in the collection: about {times:,.0f}"
                detail += ", also around this date" * (values["in_period"] > 0.5)
                detail += ", also beside the names that stand here" * (values["in_company"] > 0.5)
            case reasons.NEARBY:
                near = math.expm1(values["in_province"])
                detail = (
                    f"about {near:.0f} of the document's other places lie within {SCALES['province']} km of {entity}"
                )
            case _:
                detail = "how often a name like this one stands for something that the KB lacks"
        return {"detail": detail} | ({"words": words} if words else {})

    def _name(self, row: int) -> str:
        entity = int(self.scene.rows.entity[row])
        return (
            str(self.scene.lexicon.describe(entity)["name"]) if entity < self.scene.lexicon.size else "this candidate"
        )

    @cached_property
    def _senses(self) -> Longs:
        """Each row's place among its alias's trained senses, or -1."""
        exact, rows = self.scene.proposals.exact, self.scene.rows
        places = np.full(len(rows.key) + 1, -1)
        np.maximum.at(places, rows.find(exact.query, exact.entity), exact.rank)
        return places

    def _profile(self, row: int, kind: str) -> dict[int, float]:
        profiles, place = getattr(self.scene.profiles, kind), self.scene.profile[row]
        packed = (
            profiles.values[profiles.bounds[place] : profiles.bounds[place + 1]] if place >= 0 else profiles.values[:0]
        )
        return dict(zip((packed >> VALUE_BITS).tolist(), ((packed & VALUE_MASK) / VALUE_MASK).tolist(), strict=True))

    def _shared_words(self, mention: int, row: int) -> list[dict[str, Any]]:
        context, profile = self.scene.batch.context, self._profile(row, "words")
        document, first, stop = (int(column[mention]) for column in self.scene.mentions.spans)
        low, high = context.tokens.bounds[document : document + 2].tolist()
        own = set(context.term[first:stop].tolist())
        shared: dict[str, float] = {}
        for token in range(max(low, first - WINDOW), min(high, stop + WINDOW)):
            if (term := int(context.term[token])) in profile and term not in own:
                shared[self.scene.batch.word(token)] = profile[term] * float(context.rarity[token])
        return weightiest(shared)

    def _related_mentions(self, mention: int, row: int) -> list[dict[str, Any]]:
        pages, rows, names = self._profile(row, "pages"), self.contenders.rows, self.scene.mentions.names
        probability, related = self.contenders.probability, {}
        for other in range(max(mention - _NEARBY_MENTIONS, 0), min(mention + _NEARBY_MENTIONS + 1, len(names))):
            if self.scene.mentions.spans.document[other] == self.scene.mentions.spans.document[mention]:
                likeliest = rows.bounds[other] + probability[rows.bounds[other] : rows.bounds[other + 1]].argmax()
                theirs = self._profile(self.contenders.kept[likeliest], "pages")
                related[names[other]] = len(pages.keys() & theirs.keys()) / math.sqrt(len(pages) * len(theirs) + 1)
        related.pop(names[mention], None)
        return weightiest(related)
