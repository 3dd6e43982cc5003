"""The default method: learned detection, wide candidates, a local ranking and then a collective one."""

import numpy as np

from homonym.kb.shards import NIL
from homonym.kernels.compiled import Doubles, Floats, Longs
from homonym.learn.weights import Weights
from homonym.linking.batch import MISSED, Batch, Found, Mentions, Ranking
from homonym.linking.detection.detector import detect, open_detector
from homonym.linking.features.collective import follow_full_names, gather_contenders
from homonym.linking.features.declaration import BESIDE_A_LIST, COLLECTIVE, KINDS_OF_MENTION, LOCAL, NUMBERS
from homonym.linking.features.local import Evidence, gather_evidence
from homonym.linking.features.sparse import SparseSignals
from homonym.linking.lexicon import Lexicon
from homonym.linking.ranking.explanation import Explainer
from homonym.linking.ranking.ranker import Ranker, check_ranker, default_ranker, score_rows

_MOST_DOUBT = 0.4


class FullMethod:
    def __init__(self, lexicon: Lexicon) -> None:
        trained = lexicon.trained
        self._lexicon, self._weights = lexicon, Weights(**trained["weights"])
        local = check_ranker(Ranker(**trained["ranker"]["local"]), len(LOCAL))
        collective = check_ranker(Ranker(**trained["ranker"]["collective"]), len(NUMBERS))
        defaults = [
            (default_ranker(LOCAL, 0, factors), default_ranker(COLLECTIVE, len(LOCAL), factors))
            for factors in ({}, BESIDE_A_LIST)
        ]
        self._rankers = ((local, collective), *defaults)
        self._unlearned = [name for name in KINDS_OF_MENTION if not local.hidden[NUMBERS[name]].any()]
        self._detector = open_detector(trained["detector"]["weights"])

    def find(self, batch: Batch, strictness: float) -> Found:
        return detect(self._detector, batch, strictness)

    def rank(self, batch: Batch, mentions: Mentions) -> Ranking:
        evidence = gather_evidence(self._lexicon, self._weights, batch, mentions)
        rows = evidence.rows
        novel = np.zeros(len(mentions.start), bool)
        for name in self._unlearned:
            novel[evidence.facts[name] if name in evidence.facts else rows.mention[evidence.columns[name]]] = True
        judge = (novel * (1 + mentions.has_list))[rows.mention]
        scores = self._score(0, evidence.signals, judge)
        local = rows.softmax(scores)
        contenders = gather_contenders(evidence, mentions, local)
        final = contenders.rows.softmax(
            scores[contenders.kept] + self._score(1, contenders.signals, judge[contenders.kept])
        )
        # To the second pass, the candidates that it did not look at are part of MISSED.
        probability = local * final[contenders.rows.entity == MISSED][rows.mention]
        probability[contenders.kept] = final
        probability = _allow_for_namesakes(evidence, probability)
        followed = follow_full_names(evidence, probability)
        explainer = Explainer(
            self._lexicon, batch, mentions, evidence, contenders, self._rankers, judge, followed / probability
        )
        return Ranking(rows.bounds, rows.entity, rows.place, followed, explainer.explain)

    def _score(self, number: int, signals: SparseSignals, judge: Longs) -> Floats:
        """`judge` picks each row's rankers: the fitted ones, the defaults, or the defaults for lists."""
        scores = score_rows(self._rankers[0][number], signals)
        for choice in (1, 2):
            if len(rows := np.flatnonzero(judge == choice)):
                scores[rows] = score_rows(self._rankers[choice][number], signals.take(rows))
        return scores


def _allow_for_namesakes(evidence: Evidence, probability: Doubles) -> Doubles:
    """Training data seldom has a stranger with a known name. So whatever the ranker says, NIL keeps a share of the
    probability where the context has no word in common with the likely entities."""
    rows = evidence.rows
    doubt = rows.mention_sum(probability * np.minimum(0.6 * evidence.columns["unsupported"], _MOST_DOUBT))
    nil = probability[rows.bounds[1:] - 1][rows.mention]
    added = np.maximum(doubt - nil, 0) * ~evidence.facts["has_list"][rows.mention]
    doubted: Doubles = np.where(rows.entity == NIL, nil + added, probability * (1 - added / np.maximum(1 - nil, 1e-9)))
    return doubted
