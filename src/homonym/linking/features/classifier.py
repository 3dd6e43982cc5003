"""Apply the trained local classifiers to a batch's mentions."""

from typing import Any

import numpy as np

from homonym.kernels.compiled import Doubles, Longs
from homonym.learn.weights import Weights, feature_effects, inputs_for, score_senses
from homonym.linking.batch import Batch, Mentions
from homonym.linking.lexicon import Senses
from homonym.storage.tables import Ragged, look_up, owners
from homonym.text.context import Spans
from homonym.text.features import FIELD, NO_TOKEN

_WORDS_SHOWN = 6


class Classified:
    """The probability of each sense: the classifier's where its alias has one, and the prior elsewhere."""

    def __init__(self, weights: Weights | None, batch: Batch, mentions: Mentions, alias: Longs, senses: Senses) -> None:
        self._weights, self._batch = weights, batch
        count = len(alias)
        self.prior: Doubles = senses.weight / np.bincount(senses.query, senses.weight, count)[senses.query]
        self.probability = self.prior
        self._number = np.full(count, -1)  # among the mentions that have a classifier
        if weights is None:
            return
        place = look_up(weights.alias, alias)
        chosen = np.flatnonzero(place >= 0)
        self._number[chosen] = np.arange(len(chosen))
        self._tasks = weights.task[place[chosen]]
        self._features = inputs_for(weights, batch.context, Spans(*(column[chosen] for column in mentions.spans)))
        bounds, scores = score_senses(weights, self._tasks, Ragged(self._features.bounds, self._features.terms))
        if not np.isfinite(scores).all():
            raise IndexError("a classifier's weights are not numbers")
        if len(chosen):
            scores -= np.maximum.reduceat(scores, bounds[:-1])[owners(bounds)]

        # Added senses keep their prior, and the trained ones share the rest.
        scored = np.flatnonzero((self._number[senses.query] >= 0) & (senses.rank >= 0))
        query = senses.query[scored]
        odds = np.exp(np.maximum(scores[bounds[self._number[query]] + senses.rank[scored]], -30).astype(np.float64))
        share = np.bincount(query, self.prior[scored], count)[query]
        self.probability = self.prior.copy()
        self.probability[scored] = share * odds / np.bincount(query, odds, count)[query]

    def telling_words(self, mention: int, sense: int, rival: int) -> list[dict[str, Any]]:
        """The context words that most favour one trained sense over another, with what each adds to the log odds."""
        number = self._number[mention]
        if self._weights is None or number < 0 or min(sense, rival) < 0:
            return []
        own = slice(*self._features.bounds[number : number + 2])
        effects = feature_effects(self._weights, self._tasks[number], self._features.terms[own], sense, rival)
        totals: dict[str, float] = {}
        for token, effect in zip(self._features.origin[own].tolist(), effects.tolist(), strict=True):
            if token != NO_TOKEN:
                word = "(fields)" if token == FIELD else self._batch.word(token)
                totals[word] = totals.get(word, 0.0) + effect
        return weightiest(totals)


def weightiest(words: dict[str, float]) -> list[dict[str, Any]]:
    ranked = sorted(words.items(), key=lambda item: -item[1])[:_WORDS_SHOWN]
    return [{"word": word, "weight": round(weight, 3)} for word, weight in ranked if weight >= 0.005]
