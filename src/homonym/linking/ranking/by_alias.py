"""Link each mention by itself, with its alias's classifier or with the priors alone."""

import math

import numpy as np

from homonym.kb.aliases import all_links, identify
from homonym.kb.index import decode_counts
from homonym.kb.shards import NIL
from homonym.learn.weights import Weights
from homonym.linking.batch import MISSED, Batch, Explanation, Found, Mentions, Ranking
from homonym.linking.candidates.rows import make_rows
from homonym.linking.detection.spotting import spot_aliases
from homonym.linking.features.classifier import Classified
from homonym.linking.features.declaration import CLASSIFIER, GIVEN_ORDER, PRIOR, UNKNOWN
from homonym.linking.lexicon import Lexicon
from homonym.text.tokens import tokenize_ranges

# In links: the weight of a sense that training never saw, more so where no title backs the alias, and of a list's head.
_UNSEEN_SENSE, _STRAY_ALIAS, _LIST_HEAD = 0.15, 0.8, 0.3


class LocalMethod:
    def __init__(self, lexicon: Lexicon, weights: Weights | None, nil_rate: float) -> None:
        """`nil_rate` is the share of unknown names that stand for unknown entities."""
        self._lexicon, self._weights, self._nil_rate = lexicon, weights, nil_rate

    def find(self, batch: Batch, strictness: float, *, guess_unknown: bool = True) -> Found:
        return spot_aliases(batch, strictness)

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking:
        count = len(mentions.start)
        aliases = self._lexicon.aliases(
            identify(tokenize_ranges(batch.texts.characters, mentions.start, mentions.end)).key
        )
        senses = self._lexicon.senses(aliases)
        classified = Classified(self._weights, batch, mentions, aliases[0], senses)
        rows = make_rows(self._lexicon, mentions, [(senses.query, senses.entity)])
        row = rows.find(senses.query, senses.entity)

        support = np.bincount(senses.query, senses.weight, count)
        titled = np.bincount(senses.query, senses.weight > all_links(senses.counts), count) > 0
        weight = rows.total(row, classified.probability * support[senses.query])
        weight[rows.place >= 0] += _LIST_HEAD / (1 + rows.place[rows.place >= 0]) ** 2
        unseen = np.where(titled | mentions.has_list, _UNSEEN_SENSE, _UNSEEN_SENSE + _STRAY_ALIAS / (support + 1e-9))
        has_candidates, known = np.diff(rows.bounds) > 2, aliases[0] >= 0
        nil = np.where(has_candidates, 0, unseen * self._nil_rate)
        nil[known] += decode_counts(self._lexicon.trained.aliases.nil[aliases[0][known]]) * ~mentions.has_list[known]
        weight[rows.entity == NIL] = nil
        weight[rows.entity == MISSED] = np.where(has_candidates, unseen, unseen * (1 - self._nil_rate))

        prior, links = rows.total(row, classified.prior), rows.total(row, all_links(senses.counts))
        rank = np.full(len(rows.key) + 1, -1)
        rank[row[senses.rank >= 0]] = senses.rank[senses.rank >= 0]

        def explain(mention: int, best: int, rival: int) -> Explanation:
            name = mentions.names[mention]
            if rows.entity[best] == NIL:
                detail = "is mostly something outside the KB" if has_candidates[mention] else "is no alias in the KB"
                return [{"signal": UNKNOWN, "weight": 0.0, "detail": f"“{name}” {detail}"}]
            if prior[best] == 0:
                return [{"signal": GIVEN_ORDER, "weight": 0.0, "detail": f"number {rows.place[best] + 1} in the list"}]
            lead = math.log(prior[best] / prior[rival]) if prior[rival] else 0.0
            detail = f"“{name}” is a name of this entity"
            if lead and links[best] + links[rival]:
                detail = f"“{name}” means this entity {'more' if lead > 0 else 'less'} often than the runner-up"
            elif lead < 0:
                detail = f"“{name}” fits the runner-up better"
            reasons: Explanation = [{"signal": PRIOR, "weight": round(lead, 3), "detail": detail}]
            if words := classified.telling_words(mention, rank[best], rank[rival]):
                lift = round(math.log(weight[best] / weight[rival]) - lead, 3)
                detail = f"the words nearby favour {'this entity' if lift >= 0 else 'the runner-up, except these'}"
                reasons.append({"signal": CLASSIFIER, "weight": lift, "detail": detail, "words": words})
            return reasons

        return Ranking(rows.bounds, rows.entity, rows.place, weight / rows.mention_sum(weight), explain)
