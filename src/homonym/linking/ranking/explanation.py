"""Why the full method chose as it did: each reason's share of the lead over the runner-up, in words."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homonym.kernels.compiled import Bools, Doubles, Longs
from homonym.linking.batch import Explanation
from homonym.linking.features import declaration as reasons
from homonym.linking.features.classifier import weightiest
from homonym.linking.features.overlap import WINDOW
from homonym.linking.features.passes import FEATURES, NUMBERS, Contenders
from homonym.linking.features.scene import Scene
from homonym.linking.features.sparse import SparseFeatures
from homonym.linking.ranking.ranker import attribute
from homonym.linking.ranking.stored import Rankers
from homonym.linking.ranking.wording import Values, sentence_for
from homonym.names.lexicon import FREQUENCY_SHIFT, MOST_FREQUENT
from homonym.names.parsing import parse_strings
from homonym.storage.tables import look_up, owners
from homonym.text.sparse import VALUE_BITS, VALUE_MASK

_SLIGHT = 0.05
_NEARBY_MENTIONS = 15
_COMMONEST = 12  # on the word lists' scale: once in a thousand words
_SMALL_SIGNS = "small signs"  # the reasons for which no plain sentence holds, together


class _Side(NamedTuple):
    row: int
    name: str
    values: dict[str, float]


@dataclass(frozen=True)
class Explainer:
    scene: Scene
    local: SparseFeatures
    contenders: Contenders
    rankers: tuple[Rankers, Rankers]  # the fitted ones and the defaults
    novel: Bools  # the rows that the defaults scored
    following: Doubles  # the factor by which following a full name changed each row's probability

    def explain(self, mention: int, best: int, rival: int) -> Explanation:
        name = self._mention_name(mention)
        if best == rival:
            return [_reason(reasons.UNKNOWN, 0.0, f"no name in the knowledge base is like “{name}”")]
        answer, runner_up = self._sides(best, rival)
        weights = self._weights(best, rival)
        if not (self._telling_words(mention, best, rival) or self._telling_words(mention, rival, best)):
            _fold(weights, reasons.CLASSIFIER, reasons.PRIOR)
        _fold_into_name(weights, answer.values, runner_up.values)
        worded, rest = [], 0.0
        for reason, weight in sorted(weights.items(), key=lambda item: -abs(item[1])):
            favoured, other = (answer, runner_up) if weight > 0 else (runner_up, answer)
            if abs(weight) >= _SLIGHT and (said := self._say(reason, weight, mention, favoured, other)):
                worded.append(said)
            else:
                rest += weight
        if abs(rest) >= _SLIGHT:
            favoured = answer if rest > 0 else runner_up
            worded.append(_reason(_SMALL_SIGNS, rest, f"other signs together favour {favoured.name}"))
        worded.sort(key=lambda each: -abs(each["weight"]))
        return worded or [_reason(_SMALL_SIGNS, 0.0, f"nothing here tells {answer.name} from {runner_up.name}")]

    def _weights(self, best: int, rival: int) -> dict[str, float]:
        local, collective, *_ = self.rankers[int(self.novel[best])]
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
        return weights

    def _sides(self, best: int, rival: int) -> tuple[_Side, _Side]:
        pair = np.array([best, rival])
        places = look_up(self.contenders.kept, pair)
        # A row that the second pass did not look at has no features of that pass to compare.
        source, rows = (self.contenders.features, places) if places.min() >= 0 else (self.local, pair)
        ours, theirs = (dict(zip(NUMBERS, row, strict=True)) for row in source.dense(rows, len(FEATURES)).tolist())
        first, second = self._name(best), self._name(rival)
        if first == second:
            first, second = f"the first {first}", f"the second {second}"
        return _Side(best, first, ours), _Side(rival, second, theirs)

    def _say(self, reason: str, weight: float, mention: int, favoured: _Side, other: _Side) -> dict[str, Any] | None:
        words = self._telling_words(mention, favoured.row, other.row) if reason == reasons.CLASSIFIER else []
        sentence = sentence_for(reason, favoured.values | {"telling_words": len(words)}, other.values)
        if sentence is None:
            return None
        if reason == reasons.CLASSIFIER:
            words = weightiest(_without_commonest({each["word"]: each["weight"] for each in words}))
        elif reason == reasons.CONTEXT:
            words = self._shared_words(mention, favoured.row, other.row)
        elif reason == reasons.COHERENCE and not favoured.values["is_nil"]:
            words = self._related_mentions(mention, favoured.row)
        name, proposals, alone = self._mention_name(mention), self.scene.proposals, other.values["is_nil"]
        detail = sentence.format(
            a=favoured.name,
            b=other.name,
            better="" if alone else f" better than {other.name}",
            more="" if alone else f" more than {other.name}",
            name=name,
            spelled=proposals.long_forms.get(mention, name),
            fuller=self._mention_name(proposals.antecedent[mention]) if proposals.antecedent[mention] >= 0 else name,
            year=self.scene.batch.years[self.scene.mentions.spans.document[mention]],
        )
        return _reason(reason, weight, detail) | ({"words": words} if words else {})

    def _mention_name(self, mention: int) -> str:
        return " ".join(self.scene.mentions.names[mention].split())

    def _name(self, row: int) -> str:
        entity = int(self.scene.rows.entity[row])
        if entity < 0:
            return "something that the knowledge base lacks"
        if entity >= self.scene.lexicon.size:
            return f"given candidate {self.scene.rows.place[row] + 1}"
        return str(self.scene.lexicon.describe(entity)["name"])

    def _telling_words(self, mention: int, row: int, other: int) -> list[dict[str, Any]]:
        return self.scene.classified.telling_words(mention, self._senses[row], self._senses[other])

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

    def _shared_words(self, mention: int, row: int, other: int) -> list[dict[str, Any]]:
        """The words nearby that are more typical of one row than of another."""
        context, profile, theirs = self.scene.batch.context, self._profile(row, "words"), self._profile(other, "words")
        document, first, stop = (int(column[mention]) for column in self.scene.mentions.spans)
        low, high = context.tokens.bounds[document : document + 2].tolist()
        own = set(context.term[first:stop].tolist())
        shared: dict[str, float] = {}
        for token in range(max(low, first - WINDOW), min(high, stop + WINDOW)):
            if (term := int(context.term[token])) in profile and term not in own:
                shared[self.scene.batch.word(token)] = (profile[term] - theirs.get(term, 0)) * float(
                    context.rarity[token]
                )
        return weightiest(_without_commonest(shared))

    def _related_mentions(self, mention: int, row: int) -> list[dict[str, Any]]:
        pages, rows, names = self._profile(row, "pages"), self.contenders.rows, self.scene.mentions.names
        probability, related = self.contenders.probability, {}
        for other in range(max(mention - _NEARBY_MENTIONS, 0), min(mention + _NEARBY_MENTIONS + 1, len(names))):
            if self.scene.mentions.spans.document[other] == self.scene.mentions.spans.document[mention]:
                likeliest = rows.bounds[other] + probability[rows.bounds[other] : rows.bounds[other + 1]].argmax()
                theirs = self._profile(self.contenders.kept[likeliest], "pages")
                related[self._mention_name(other)] = len(pages.keys() & theirs.keys()) / math.sqrt(
                    len(pages) * len(theirs) + 1
                )
        related.pop(self._mention_name(mention), None)
        return weightiest(related)


def _reason(signal: str, weight: float, detail: str) -> dict[str, Any]:
    return {"signal": signal, "weight": round(weight, 3), "detail": detail}


def _without_commonest(words: dict[str, float]) -> dict[str, float]:
    """Little data can make `the` or a comma look typical of an entity, which tells a reader nothing."""
    words = {word: weight for word, weight in words.items() if any(map(str.isalnum, word))}
    parsed = parse_strings(list(words))
    frequency = parsed.words["flags"][: parsed.bounds[-1]] >> FREQUENCY_SHIFT & MOST_FREQUENT
    common = set(owners(parsed.bounds)[frequency >= _COMMONEST].tolist())
    return {word: weight for number, (word, weight) in enumerate(words.items()) if number not in common}


def _fold(weights: dict[str, float], reason: str, into: str) -> None:
    weights[into] += weights.pop(reason)


def _fold_into_name(weights: dict[str, float], first: Values, second: Values) -> None:
    """Some features are one reason to a reader, and only their sum says which side the name favours."""
    if not first["links"] and not second["links"]:  # without counts, the prior knows only that the name is listed
        _fold(weights, reasons.PRIOR, reasons.NAME_MATCH)
    # NIL starts with a lead, which a name must match well enough to overcome.
    nil, entity, sign = (first, second, 1) if first["is_nil"] else (second, first, -1)
    doubted = sign * (weights[reasons.UNKNOWN] + weights[reasons.NAME_MATCH]) > 0
    if not (nil["marked_nil"] > 0.5 or (doubted and (entity["exact"] or entity["identical"]))):
        _fold(weights, reasons.UNKNOWN, reasons.NAME_MATCH)
